"""The sinusoid regression tasks of MAML (Finn, Abbeel and Levine 2017)."""

import copy
from typing import Any, NamedTuple, Self

import numpy as np
import torch
from torch import Tensor

from metacourse.checks import positive
from metacourse.tasks.base import SQUARED_ERROR, Episodes, Seed, Splits, Tasks
from metacourse.tasks.sampling import generator, send

AMPLITUDES = (0.1, 5.0)
PHASES = (0.0, np.pi)
INPUTS = (-5.0, 5.0)


class Waves(NamedTuple):
    """The true curve of each task: y = amplitude · sin(x − phase)."""

    amplitude: Tensor  # tasks
    phase: Tensor  # tasks

    def __call__(self, x: Tensor) -> Tensor:
        """The curves at `x`, which is tasks × n × 1, or n × 1 for all: tasks × n × 1."""
        amplitude, phase = (field.to(x.device).view(-1, 1, 1) for field in self)
        return amplitude * torch.sin(x - phase)


class Sinusoids(Tasks):
    """Each task is one sine wave, seen at `shots` random points and scored at `queries` others."""

    metric = SQUARED_ERROR
    ways = None

    def __init__(self, shots: int, queries: int, split: str) -> None:
        self.shots = positive("shots", shots)
        self.queries = positive("queries", queries)
        self.name = f"sinusoids, {split}"
        self._stream = split
        self._device = torch.device("cpu")

    def sample(self, count: int, seed: Seed = 0) -> Episodes:
        amplitude, phase = self._draw_waves(count, seed)[..., None, None]
        rng = generator(seed, f"{self._stream} points")
        x = rng.uniform(*INPUTS, size=(count, self.shots + self.queries, 1))
        y = amplitude * np.sin(x - phase)
        support, query = np.s_[:, : self.shots], np.s_[:, self.shots :]
        return Episodes(
            support_x=self._send(x[support]),
            support_y=self._send(y[support]),
            query_x=self._send(x[query]),
            query_y=self._send(y[query]),
            classes=torch.empty((count, 0), dtype=torch.int64, device=self._device),
        )

    def waves(self, count: int, seed: Seed = 0) -> Waves:
        """The curves behind `sample(count, seed)`."""
        return Waves(*map(self._send, self._draw_waves(count, seed)))

    def to(self, device: torch.device | str) -> Self:
        moved = copy.copy(self)
        moved._device = torch.device(device)
        return moved

    def describe(self) -> dict[str, Any]:
        return {
            "kind": "sinusoids",
            "shots": self.shots,
            "queries": self.queries,
            "stream": self._stream,
        }

    def _draw_waves(self, count: int, seed: Seed) -> np.ndarray:
        rng = generator(seed, f"{self._stream} waves")
        low, high = np.transpose([AMPLITUDES, PHASES])
        return rng.uniform(low, high, size=(positive("count", count), 2)).T

    def _send(self, array: np.ndarray) -> Tensor:
        return send(array.astype(np.float32), self._device)


def sinusoids(shots: int = 10, queries: int = 10) -> Splits:
    """Sine waves with amplitude in [0.1, 5] and phase in [0, π], seen at x in [-5, 5].

    The three splits are independent random streams from this one distribution.
    """
    return Splits(*(Sinusoids(shots, queries, split) for split in Splits._fields))
