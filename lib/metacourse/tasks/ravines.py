"""Regression whose best gradient scales are known, to test a search for them."""

from typing import Any, Self

import torch
from torch import Tensor

from metacourse.checks import positive, whole
from metacourse.tasks.base import SQUARED_ERROR, Episodes, Metric, Seed, Splits, Tasks
from metacourse.tasks.sampling import generator, send

BEST_SCALES = (0.1, 0.3, 1, 3, 10)
WIDTH, SPREAD, NOISE = 2, 0.02, 0.02


def _digits(predictions: Tensor, targets: Tensor) -> Tensor:
    return -SQUARED_ERROR.measure(predictions, targets).log10()


class Ravines(Tasks):
    """y = w · x. Group i of the inputs has variance 1 / (2λᵢ), so the loss has curvature 1 / λᵢ.

    Gradient descent with the scales λᵢ, `best_scales`, meets a round bowl. Each group explains
    the same share of y, and a task's w differs from the common one by 2%.
    """

    metric = Metric("−log₁₀ mean squared error", _digits, False, higher_is_better=True)
    ways = None

    def __init__(self, shots: int, queries: int, split: int, part: str) -> None:
        self.shots, self.queries = positive("shots", shots), positive("queries", queries)
        self.name, self._split, self._part = (
            f"generated ravines, {part}",
            whole("split", split),
            part,
        )
        self.best_scales = generator(split, "ravines").permutation(BEST_SCALES).tolist()
        self._device = torch.device("cpu")

    @property
    def model_sizes(self) -> dict[str, Any]:
        return {"inputs": WIDTH * len(BEST_SCALES), "groups": [WIDTH] * len(BEST_SCALES)}

    def sample(self, count: int, seed: Seed = 0) -> Episodes:
        rng, inputs = generator(seed, f"{self._split}{self._part}"), self.model_sizes["inputs"]
        causes = rng.normal(size=(positive("count", count), self.shots + self.queries, inputs))
        weights = (1 + SPREAD * rng.normal(size=(count, inputs, 1))) / inputs**0.5
        targets = causes @ weights + NOISE * rng.normal(size=(*causes.shape[:2], 1))
        spreads = [(2 * scale) ** -0.5 for scale in self.best_scales for _ in range(WIDTH)]
        x, y = (send(part.astype("f4"), self._device) for part in (causes * spreads, targets))
        cut, classes = self.shots, torch.empty(count, 0, dtype=torch.int64, device=self._device)
        return Episodes(x[:, :cut], y[:, :cut], x[:, cut:], y[:, cut:], classes)

    def to(self, device: torch.device | str) -> Self:
        moved = type(self)(self.shots, self.queries, self._split, self._part)
        moved._device = torch.device(device)
        return moved

    def describe(self) -> dict[str, Any]:
        return {
            "kind": self.name,
            "shots": self.shots,
            "queries": self.queries,
            "split": self._split,
        }


def ravines(shots: int = 40, queries: int = 100, *, split: int = 0) -> Splits:
    """`split` decides which group has which best scale."""
    return Splits(*(Ravines(shots, queries, split, part) for part in Splits._fields))
