"""The state of one training run, and the step that advances it."""

import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass
from functools import partial

import torch
from torch import Tensor

from metacourse.checks import non_negative, one_of
from metacourse.devices import bring_to, device_of
from metacourse.learners import Learner
from metacourse.learners.weights import trainable_weights
from metacourse.tasks import Episodes, Tasks
from metacourse.training.adam import adam_tensors, restore_adam
from metacourse.training.engines import can_record, recorded, repays_recording
from metacourse.training.history import History
from metacourse.training.isolation import seeded
from metacourse.training.objective import Objective
from metacourse.training.state import Budget, RunState


@dataclass
class Plan(Budget):
    """The settings that decide where a run ends. `meta_train` explains them."""

    lr: float
    schedule: str
    clip: float | None

    def __post_init__(self) -> None:
        super().__post_init__()
        self.lr = non_negative("lr", self.lr)
        # A limit of 0 would silently stop all training, so it means none, as False does.
        self.clip = None if self.clip is None else non_negative("clip", self.clip) or None
        one_of("schedule", self.schedule, "cosine", "constant")

    def lr_at(self, step: int) -> float:
        if self.schedule == "constant":
            return self.lr
        return self.lr * (1 + math.cos(math.pi * step / self.steps)) / 2


class Run(RunState):
    """A supervised learner under Adam."""

    learner: Learner
    tasks: Tasks
    plan: Plan

    def __init__(self, learner: Learner, tasks: Tasks, plan: Plan) -> None:
        history = History(tasks.metric.name, tasks.name)
        super().__init__(learner, tasks.to(device_of(learner)), plan, history)
        self.weights = trainable_weights(learner)
        if not self.weights:
            raise ValueError(f"This {type(learner).__name__} has no trainable parameters.")
        self.optimizer = torch.optim.Adam(self.weights, plan.lr, fused=True)
        # The fused optimizer skips its update while this is 1, without the CPU having to look.
        self._diverged = torch.zeros((), dtype=torch.float32, device=self.device)
        self.optimizer.found_inf = self._diverged  # type: ignore[attr-defined]
        self._unread: list[Tensor] = []

    @property
    def step(self) -> int:
        return len(self.history) + len(self._unread)

    @contextmanager
    def stepping(self, compile: bool) -> Iterator[Callable[[], None]]:
        """Gives the function that takes one step. Meanwhile the learner is in training mode."""
        try:
            self.learner.train()
            example = self._episodes()
            objective = Objective(self.learner, self.plan.regularizer, self.tasks, example)
            for weight in self.weights:
                weight.grad = torch.zeros_like(weight)
            record = compile or (
                repays_recording(self.device, self.plan.steps) and can_record(objective)
            )
            with (
                torch.enable_grad(),
                recorded(objective, example, compile) if record else nullcontext() as engine,
            ):
                yield lambda: self._advance(partial(objective.sums, engine=engine))
        finally:
            self.learner.zero_grad()
            self.learner.eval()

    def read_results(self) -> None:
        """Move finished steps into the history. Only here does the CPU wait for a GPU."""
        rows = torch.stack(self._unread).tolist() if self._unread else []
        self._unread.clear()
        for objective, loss, metric, *coupled, diverged in rows:
            if diverged and coupled and math.isnan(coupled[0]) and coupled[2] < 0:
                raise ValueError(
                    f"An inequality index needs losses that are not negative, but one is "
                    f"{coupled[2]:g} at step {self.step + 1}. Use a loss whose best value is 0."
                )
            if diverged:
                raise FloatingPointError(
                    f"The loss or its gradient turned NaN or infinite at step {self.step + 1}. "
                    "The learner keeps its weights from before that step. Lower inner_lr or lr, "
                    "and check the inputs."
                )
            self.history.objective.append(objective)
            self.history.loss.append(loss)
            self.history.metric.append(metric)
            self.history.index += coupled[:1]
            self.history.initial_loss += coupled[1:2]

    def optimizer_state(self) -> dict[str, Tensor]:
        return adam_tensors(self.optimizer)

    def restore_optimizer(self, tensors: dict[str, Tensor]) -> None:
        restore_adam(self.optimizer, tensors)

    def _episodes(self) -> Episodes:
        drawn = self.tasks.sample(self.plan.tasks_per_step, (self.plan.seed, self.step))
        return bring_to(self.learner, drawn)

    def _advance(self, sums: Callable[[Episodes], list[Tensor]]) -> None:
        count = self.plan.tasks_per_step
        with seeded((self.plan.seed, self.step), self.device):
            totals, *gradients = sums(self._episodes())
        norm = torch.stack(torch._foreach_norm(gradients)).norm() / count
        self._diverged.add_(~(norm + totals.sum()).isfinite()).clamp_(max=1)
        shrink = 1 if self.plan.clip is None else (self.plan.clip / (norm + 1e-6)).clamp(max=1)

        slots = [weight.grad for weight in self.weights if weight.grad is not None]
        torch._foreach_copy_(slots, gradients)
        torch._foreach_mul_(slots, shrink / count)
        self.optimizer.param_groups[0]["lr"] = self.plan.lr_at(self.step)
        self.optimizer.step()
        self._unread.append(torch.cat([totals / count, self._diverged[None]]))
