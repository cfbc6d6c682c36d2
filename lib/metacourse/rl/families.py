"""What a family of reinforcement-learning tasks offers."""

import copy
import hashlib
from abc import ABC, abstractmethod
from typing import Any, Self

import numpy as np
import torch
from torch import Tensor, nn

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
    Each batch runs on a shallow copy, whose tensors and modules are on the policy's device.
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
            tasks = self.like(torch.empty(0), convert=False).draw(positive("count", count))
        if not isinstance(tasks, Tensor) or tasks.ndim != 2 or len(tasks) != count:
            raise ValueError(
                f"{type(self).__name__}.draw({count}) must give a tensor of shape {count} × "
                f"numbers, not {getattr(tasks, 'shape', type(tasks).__name__)}."
            )
        return tasks

    def like(self, tensor: Tensor, convert: bool = True) -> Self:
        """A shallow copy on the device of `tensor`, and with `convert` in its precision too."""
        twin = copy.copy(self)
        for name, value in _data(self).items():
            if isinstance(value, Tensor):
                dtype = tensor.dtype if convert and value.is_floating_point() else None
                vars(twin)[name] = value.to(tensor.device, dtype)
            elif isinstance(value, nn.Module):
                dtype = tensor.dtype if convert else None
                vars(twin)[name] = copy.deepcopy(value).to(tensor.device, dtype)
        return twin

    @property
    def name(self) -> str:
        """As shown beside every result."""
        return type(self).__name__

    @property
    def protocol(self) -> str:
        return f"up to {self.horizon} steps a rollout"

    def describe(self) -> dict[str, Any]:
        """JSON values that tell this family from another: its data, and one of its tasks."""
        drawn = " ".join(f"{number:.4g}" for number in self.sample(1)[0, :8].tolist())
        data = {name: _short(value) for name, value in _data(self).items()}
        return {"kind": self.name, **data, "drawn": drawn}

    def __repr__(self) -> str:
        return f"{self.name} ({self.protocol})"


def _data(family: TaskFamily) -> dict[str, Any]:
    """Its attributes, and those that its classes declare, other than methods and properties."""
    declared = {k: v for kind in type(family).__mro__[::-1] for k, v in vars(kind).items()}
    plain = {k: v for k, v in declared.items() if k[0] != "_" and not hasattr(v, "__get__")}
    return {name: value for name, value in (plain | vars(family)).items() if value is not RETURN}


def _short(value: Any) -> str:
    text = repr(_plain(value, depth=4))
    return text if len(text) <= 64 else hashlib.sha256(text.encode()).hexdigest()


def _plain(value: Any, depth: int) -> Any:
    """Code counts by its name, and any other object by what it holds."""
    if isinstance(value, bool | int | float | str | None):
        return value
    if isinstance(value, Tensor | np.ndarray | np.generic):
        return value.tolist()
    if isinstance(value, dict) and depth:
        return [(_plain(key, depth - 1), _plain(part, depth - 1)) for key, part in value.items()]
    if isinstance(value, list | tuple) and depth:
        return [_plain(part, depth - 1) for part in value]
    if hasattr(value, "__qualname__") or not depth:
        return getattr(value, "__qualname__", type(value).__name__)
    held = value.state_dict() if isinstance(value, nn.Module) else getattr(value, "__dict__", {})
    return type(value).__name__, _plain(held, depth)
