"""What a family of reinforcement-learning tasks offers."""

import hashlib
import json
from abc import ABC, abstractmethod
from typing import Any

import torch
from torch import Tensor

from metacourse.checks import positive
from metacourse.tasks import Metric, Seed
from metacourse.training.isolation import seeded


def _total(rewards: Tensor, running: Tensor) -> Tensor:
    return (rewards * running).sum(-1).mean(-1)


RETURN = Metric("return", _total, is_fraction=False, higher_is_better=True)


class TaskFamily(ABC):
    """A distribution over tasks, each of which is a row of numbers, such as a goal.

    `start`, `step` and `observe` work on all tasks and rollouts at once: their tensors are
    tasks × rollouts × numbers. Draw random numbers from PyTorch, which the library seeds.
    """

    observations: int  # numbers in one observation
    actions: int  # numbers in one action
    horizon: int  # the most steps in a rollout
    best_return: float | None = None  # none is higher; an inequality index needs to know it
    metric = RETURN

    @abstractmethod
    def draw(self, count: int) -> Tensor:
        """Random tasks, count × numbers."""

    @abstractmethod
    def start(self, tasks: Tensor) -> Tensor:
        """The first states."""

    @abstractmethod
    def step(self, tasks: Tensor, states: Tensor, actions: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """The next states, the rewards, and which rollouts end here (both tasks × rollouts)."""

    def observe(self, states: Tensor) -> Tensor:
        """What the policy sees of the states."""
        return states

    def sample(self, count: int, seed: Seed = 0) -> Tensor:
        """`count` tasks that depend on `seed` alone."""
        with seeded(seed, torch.device("cpu")):
            tasks = self.draw(positive("count", count))
        if not isinstance(tasks, Tensor) or tasks.ndim != 2 or len(tasks) != count:
            raise ValueError(
                f"{type(self).__name__}.draw({count}) must give a tensor of shape {count} × "
                f"numbers, not {getattr(tasks, 'shape', type(tasks).__name__)}."
            )
        return tasks

    @property
    def name(self) -> str:
        """As shown beside every result."""
        return type(self).__name__

    @property
    def protocol(self) -> str:
        return f"up to {self.horizon} steps a rollout"

    def describe(self) -> dict[str, Any]:
        """JSON values that tell this family from another: its public data, and some tasks."""
        drawn = " ".join(f"{total:.4g}" for total in self.sample(64).double().sum(0).tolist())
        public = {name: getattr(self, name) for name in dir(self) if not name.startswith("_")}
        data = {k: _short(v) for k, v in public.items() if not callable(v) and k != "metric"}
        return data | {"drawn": drawn}

    def __repr__(self) -> str:
        return f"{self.name} ({self.protocol})"


def _short(value: Any) -> str:
    def plain(part: Any) -> Any:
        return part.tolist() if hasattr(part, "tolist") else type(part).__name__

    text = value if isinstance(value, str) else json.dumps(value, default=plain, skipkeys=True)
    return text if len(text) <= 64 else hashlib.sha256(text.encode()).hexdigest()
