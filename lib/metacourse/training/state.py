"""What the shared loop, and resuming, need of a run in progress."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any

from torch import Tensor

from metacourse.checks import positive, whole
from metacourse.devices import device_of
from metacourse.regularizers import Regularizer
from metacourse.training.description import Storable
from metacourse.training.history import History


@dataclass
class Budget:
    """The settings that every kind of meta-training has."""

    steps: int
    tasks_per_step: int
    regularizer: Regularizer | None
    seed: int

    def __post_init__(self) -> None:
        self.steps = positive("steps", self.steps)
        self.tasks_per_step = positive("tasks_per_step", self.tasks_per_step)
        self.seed = whole("seed", self.seed)
        if not isinstance(self.regularizer, Regularizer | None):
            raise TypeError(
                f"regularizer must be one such as mc.Entropy(weight=0.1), not {self.regularizer!r}."
            )
        if self.regularizer and self.regularizer.couples_tasks and self.tasks_per_step < 2:
            raise ValueError(
                f"{type(self.regularizer).__name__} compares the tasks of a step, so one task is "
                "too few: tasks_per_step must be at least 2."
            )


class RunState(ABC):
    """All that is random in a step must depend on (seed, step) alone, so that a run can go on."""

    def __init__(self, learner: Storable, tasks: Any, plan: Budget, history: History) -> None:
        self.learner, self.tasks, self.plan, self.history = learner, tasks, plan, history
        self.device = device_of(learner)

    @property
    @abstractmethod
    def step(self) -> int:
        """How many steps have been taken."""

    def read_results(self) -> None:  # noqa: B027
        """Move finished steps into the history, if they are not there yet."""

    def optimizer_state(self) -> dict[str, Tensor]:
        return {}

    def restore_optimizer(self, tensors: dict[str, Tensor]) -> None:  # noqa: B027
        """From a checkpoint's tensors, among which are those of `optimizer_state`."""
