"""The outer objective for one task, and its gradient over a batch."""

from collections.abc import Iterable, Sequence

import torch
from torch import Tensor, nn

from metacourse.learners import Learner
from metacourse.regularizers import Adaptation, Regularizer
from metacourse.tasks import Episodes, Tasks
from metacourse.training.fit import check_fit
from metacourse.training.mapping import TaskMap


class Objective(nn.Module):
    """The learner's own objective plus λ times the regularizer's penalty."""

    def __init__(
        self, learner: Learner, regularizer: Regularizer | None, tasks: Tasks, example: Episodes
    ) -> None:
        super().__init__()
        self.learner, self.regularizer, self.tasks = learner, regularizer, tasks
        check_fit(learner, tasks, example)
        self.over_tasks = TaskMap(self.one_task, learner, example)

    def one_task(self, episode: Episodes) -> tuple[Tensor, Tensor, Tensor]:
        outcome = self.learner.outcome(episode)
        objective = outcome.objective
        if self.regularizer is not None:
            penalty = self.regularizer.penalty(Adaptation(self.learner, episode, outcome))
            if penalty.ndim:
                raise ValueError(f"A penalty must be one number, not shape {tuple(penalty.shape)}.")
            objective = objective + self.regularizer.weight * penalty
        metric = self.tasks.metric.measure(outcome.predictions.detach(), episode.query_y)
        return objective, outcome.loss, metric

    def forward(self, chunk: Episodes) -> list[Tensor]:
        """Sums over the chunk's tasks: (objective, query loss, metric), then each gradient."""
        objective, loss, metric = self.over_tasks(chunk)
        trainable = [weight for weight in self.parameters() if weight.requires_grad]
        try:
            gradients = torch.autograd.grad(objective.sum(), trainable, materialize_grads=True)
        except RuntimeError as error:
            if "derivative for" not in str(error):
                raise
            raise RuntimeError(
                f"PyTorch lacks a second derivative that this model needs: {error}. "
                "Replace that layer, or use first_order=True."
            ) from error
        with torch.no_grad():
            return [torch.stack([objective, loss, metric]).sum(1), *gradients]

    def sums(self, episodes: Episodes) -> list[Tensor]:
        """`forward` for a whole batch, with one chunk in memory at a time."""
        return add_up(map(self, self.over_tasks.chunks(episodes)))


def add_up(parts: Iterable[Sequence[Tensor]]) -> list[Tensor]:
    """Element-wise sums, always in the same order so that rounding is repeatable."""
    remaining = iter(parts)
    total = list(next(remaining))
    for part in remaining:
        total = list(torch._foreach_add(total, list(part)))
    return total
