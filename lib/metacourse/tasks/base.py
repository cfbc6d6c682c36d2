"""What every source of tasks offers: seeded batches of episodes, and a metric."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, Self

import torch
from torch import Tensor

Seed = int | Sequence[int]


class Episodes(NamedTuple):
    """A batch of episodes. Every field has a leading task axis, which `task` removes."""

    support_x: Tensor  # tasks × support × ...
    support_y: Tensor  # tasks × support (labels), or tasks × support × outputs (targets)
    query_x: Tensor  # tasks × query × ...
    query_y: Tensor
    classes: Tensor  # tasks × ways: the data set's class behind each label; tasks × 0 in regression

    def task(self, index: int | slice) -> "Episodes":
        """One episode without the task axis, or a smaller batch for a slice."""
        return torch.utils._pytree.tree_map(lambda field: field[index], self)

    def pooled(self, queries: bool = True) -> tuple[Tensor, Tensor]:
        """The inputs and targets of all tasks as one ordinary batch."""
        halves = [self[:2], self[2:4]] if queries else [self[:2]]
        x, y = (torch.cat(parts, 1).flatten(0, 1) for parts in zip(*halves, strict=True))
        return x, y


class Metric(NamedTuple):
    """How one task is scored: `measure(predictions, query_y)` gives a scalar."""

    name: str
    measure: Callable[[Tensor, Tensor], Tensor]
    is_fraction: bool  # shown as a percentage
    higher_is_better: bool | None = None  # by default, if it is a fraction

    @property
    def rises(self) -> bool:
        """Whether it rises as a learner improves."""
        return self.is_fraction if self.higher_is_better is None else self.higher_is_better


def _accuracy(logits: Tensor, labels: Tensor) -> Tensor:
    return (logits.argmax(-1) == labels).float().mean()


def _squared_error(predictions: Tensor, targets: Tensor) -> Tensor:
    if predictions.shape != targets.shape:
        raise ValueError(
            f"The predictions have shape {tuple(predictions.shape)}, but the targets have "
            f"{tuple(targets.shape)}."
        )
    return (predictions - targets).square().mean()


ACCURACY = Metric("accuracy", _accuracy, is_fraction=True)
SQUARED_ERROR = Metric("mean squared error", _squared_error, is_fraction=False)


class Tasks(ABC):
    """A distribution over few-shot tasks."""

    name: str  # the data and the split, as shown beside every result
    metric: Metric
    other_metrics: Sequence[Metric] = ()  # which a study reports too
    ways: int | None  # None in regression and ranking
    shots: int
    queries: int

    @abstractmethod
    def sample(self, count: int, seed: Seed = 0) -> Episodes:
        """Draw `count` episodes. The same seed gives the same episodes on every device."""

    @abstractmethod
    def to(self, device: torch.device | str) -> Self:
        """The same tasks, sampled on `device`. This object stays where it is."""

    @abstractmethod
    def describe(self) -> dict[str, Any]:
        """JSON values that are equal for two objects exactly when they draw the same episodes."""

    def pairing(self) -> dict[str, Any]:
        """Like `describe`, but blind to how examples are shown: equal if scores can be paired."""
        return self.describe()

    @property
    def model_sizes(self) -> dict[str, Any]:
        """What a model for these tasks may need to know, by the names of its arguments."""
        return {} if self.ways is None else {"ways": self.ways}

    @property
    def protocol(self) -> str:
        """The size of an episode in words, such as "5-way 1-shot, 1 query a class"."""
        queries = f"{self.queries} {'query' if self.queries == 1 else 'queries'}"
        if self.ways is None:
            return f"{self.shots}-shot, {queries}"
        return f"{self.ways}-way {self.shots}-shot, {queries} a class"

    def __repr__(self) -> str:
        return f"{self.name} ({self.protocol})"


class Splits(NamedTuple):
    """Tasks for training, for tuning and for the final test. No class is in two of them."""

    train: Tasks
    validation: Tasks
    test: Tasks
