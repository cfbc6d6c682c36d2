"""The outer objective for one task, and its gradient over a batch."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial
from typing import Any, NamedTuple

import torch
from torch import Tensor, nn

from metacourse.inequality import without_waiting
from metacourse.learners import Learner
from metacourse.learners.weights import trainable_weights
from metacourse.regularizers import Adaptation, Regularizer
from metacourse.tasks import Episodes, Tasks
from metacourse.training.fit import check_fit
from metacourse.training.isolation import rewinding
from metacourse.training.mapping import TaskMap, chunks


class Worker(NamedTuple):
    """One way to do one of the objective's jobs."""

    work: Callable[..., Sequence[Tensor]]
    size: int  # the most tasks in a chunk
    each: Callable[..., Iterable[Any]] = map  # which does a chunk only when its result is read


Engine = Mapping[str, Worker]  # for "own_sums", and with a coupling "penalties" and "pull"


class Objective(nn.Module):
    """The learner's own objective plus λ times the regularizer's term."""

    def __init__(
        self, learner: Learner, regularizer: Regularizer | None, tasks: Tasks, example: Episodes
    ) -> None:
        super().__init__()
        self.learner, self.tasks = learner, tasks
        coupled = regularizer is not None and regularizer.couples_tasks
        self.per_task = None if coupled else regularizer
        self.coupling = regularizer if coupled else None
        like = trainable_weights(learner)[0]
        self.weight = nn.Buffer(like.new_full((), self.per_task.weight if self.per_task else 0))
        check_fit(learner, tasks, example)
        self.over_tasks = TaskMap(self.one_task, learner, example, tasks.ways)
        self.over_penalties = (
            TaskMap(self.one_penalty, learner, example, tasks.ways) if coupled else None
        )

    def one_task(self, episode: Episodes) -> tuple[Tensor, Tensor, Tensor]:
        outcome = self.learner.outcome(episode)
        objective = outcome.objective
        if self.per_task is not None:
            penalty = self.per_task.penalty(Adaptation(self.learner, episode, outcome))
            objective = objective + self.weight * _one_number(penalty)
        metric = self.tasks.metric.measure(outcome.predictions.detach(), episode.query_y)
        return objective, outcome.loss, metric

    def one_penalty(self, episode: Episodes) -> Tensor:
        assert self.coupling is not None
        return _one_number(self.coupling.penalty(Adaptation(self.learner, episode)))

    def own_sums(self, chunk: Episodes) -> list[Tensor]:
        """Sums over the chunk's tasks: (objective, query loss, metric), then each gradient."""
        objective, loss, metric = self.over_tasks(chunk)
        gradients = self._gradients(objective.sum())
        with torch.no_grad():
            return [torch.stack([objective, loss, metric]).sum(1), *gradients]

    def penalties(self, chunk: Episodes, keep: bool = False) -> list[Tensor]:
        """Each task's penalty ℓᵢ, and then anything that is kept to save `pull` a pass."""
        assert self.over_penalties is not None
        with torch.set_grad_enabled(keep):
            values = self.over_penalties(chunk)
        return [values.detach(), values] if keep else [values]

    def pull(self, chunk: Episodes, slopes: Tensor, kept: Tensor | None = None) -> list[Tensor]:
        """The ℓᵢ, and the gradients of Σ wᵢ ℓᵢ with the slopes wᵢ held constant."""
        values = self.penalties(chunk, keep=True)[1] if kept is None else kept
        return [values.detach(), *self._gradients((slopes * values).sum())]

    def forward(self, job: str, *chunk: Any) -> list[Tensor]:
        return getattr(self, job)(*chunk)

    def plain_engine(self, count: int) -> Engine:
        """The jobs as they are written above, for batches of `count` tasks."""
        engine = {"own_sums": Worker(self.own_sums, self.over_tasks.most_tasks())}
        if self.over_penalties is not None:
            size, keep = self.over_penalties.most_tasks(), self.over_penalties.fits(count)
            engine["penalties"] = Worker(partial(self.penalties, keep=keep), size)
            engine["pull"] = Worker(self.pull, size)
        return engine

    def sums(self, episodes: Episodes, engine: Engine | None = None) -> list[Tensor]:
        """`own_sums` for a whole batch, with any term I(ℓ₁, …, ℓ_M) that couples its tasks.

        No chunk sees all the ℓᵢ. So a first pass measures them, and the chain rule does the rest:
        ∇I = Σ wᵢ ∇ℓᵢ with wᵢ = ∂I/∂ℓᵢ. The totals then also have M·I, Σℓᵢ and M·min ℓᵢ.
        """
        count = len(episodes.query_y)
        workers = engine or self.plain_engine(count)

        def start(job: str) -> Iterable[Sequence[Tensor]]:
            work, size, each = workers[job]
            return each(work, chunks(episodes, size))

        if self.coupling is None:
            return add_up(start("own_sums"))
        with rewinding(self.learner):  # if `pull` repeats the pass, it must meet the same dropout
            measuring, own = start("penalties"), start("own_sums")  # so that no thread is idle
            measured = list(measuring)
        penalties = torch.cat([part[0] for part in measured])
        term, slopes = value_and_slopes(self.coupling, penalties)

        scale, (pull, size, each) = count * self.coupling.weight, workers["pull"]
        parts = zip(chunks((episodes, scale * slopes), size), measured, strict=True)
        pulled = add_up(each(lambda part: pull(*part[0], *part[1][1:])[1:], parts))
        totals, *gradients = add_up(own)
        watched = count * torch.stack([term, penalties.mean(), penalties.min()])
        totals = torch.cat([totals[:1] + scale * term, totals[1:], watched])
        return [totals, *add_up([gradients, pulled])]

    def _gradients(self, value: Tensor) -> list[Tensor]:
        trainable = trainable_weights(self)
        if not value.requires_grad:  # such as an initial model that is wholly frozen
            return [torch.zeros_like(weight) for weight in trainable]
        try:
            return list(torch.autograd.grad(value, trainable, materialize_grads=True))
        except RuntimeError as error:
            if "derivative for" not in str(error):
                raise
            raise RuntimeError(
                f"PyTorch lacks a second derivative that this model needs: {error}. "
                "Replace that layer, or use first_order=True."
            ) from error


def add_up(parts: Iterable[Sequence[Tensor]]) -> list[Tensor]:
    """Element-wise sums, always in the same order so that rounding is repeatable."""
    remaining = iter(parts)
    total = list(next(remaining))
    for part in remaining:
        total = list(torch._foreach_add(total, list(part)))
    return total


def _one_number(penalty: Tensor) -> Tensor:
    if penalty.ndim:
        raise ValueError(f"A penalty must be one number, not shape {tuple(penalty.shape)}.")
    return penalty


def value_and_slopes(regularizer: Regularizer, penalties: Tensor) -> tuple[Tensor, Tensor]:
    """I and ∂I/∂ℓ."""
    tracked = penalties.detach().requires_grad_()
    with torch.enable_grad(), without_waiting():
        term = regularizer.combine(tracked)
    if not isinstance(term, Tensor) or term.ndim or not term.requires_grad:
        raise ValueError(
            "An index must turn the tasks' losses into one number, by PyTorch operations that "
            f"have a gradient, but this one gave {term!r}."
        )
    return term.detach(), torch.autograd.grad(term, tracked)[0]
