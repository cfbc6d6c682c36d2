"""Terms that are added to the outer objective. None of them enters the inner loop."""

import copy
from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import torch
from torch import Tensor

from metacourse.checks import non_negative, one_of
from metacourse.learners import Learner, Outcome, Predictor
from metacourse.learners.losses import checked_loss
from metacourse.tasks import Episodes


def entropy(logits: Tensor) -> Tensor:
    """The entropy in nats of each example's prediction, averaged over examples (TAML, Eq. 1).

    Takes … × examples × classes; leading axes, such as tasks, are kept.
    """
    if logits.ndim < 2 or logits.shape[-1] < 2:
        raise ValueError(
            "Entropy needs logits of shape examples × classes, with two classes or more, "
            f"not {tuple(logits.shape)}."
        )
    # A class that is masked out with −inf must add 0, not 0 × −inf.
    log_p = logits.log_softmax(-1).clamp(min=-1e4)
    return -(log_p.exp() * log_p).sum(-1).mean(-1)


def entropy_reduction(logits_before: Tensor, logits_after: Tensor) -> Tensor:
    """H(before) − H(after), averaged over any leading axes. TAML *subtracts* λ times this."""
    if logits_before.shape != logits_after.shape:
        raise ValueError(
            "Both sets of logits must be for the same queries, but their shapes are "
            f"{tuple(logits_before.shape)} and {tuple(logits_after.shape)}."
        )
    return (entropy(logits_before) - entropy(logits_after)).mean()


class Adaptation:
    """One task before and after adaptation. Each part is computed only if it is read."""

    def __init__(self, learner: Learner, episode: Episodes, outcome: Outcome | None = None) -> None:
        self._learner, self._episode, self._outcome = learner, episode, outcome

    @property
    def is_classification(self) -> bool:
        """A ranker's grades are whole numbers too, but it gives one score for each."""
        targets = self._episode.query_y
        return not targets.is_floating_point() and self.predictions_before.ndim > targets.ndim

    @property
    def theta(self) -> list[Tensor]:
        return self._learner.theta()

    @cached_property
    def predictions_before(self) -> Tensor:
        return self._initial_model(self._episode.query_x)

    @cached_property
    def loss_before(self) -> Tensor:
        return checked_loss(self._learner.loss, self.predictions_before, self._episode.query_y)

    @cached_property
    def support_loss_before(self) -> Tensor:
        predictions = self._initial_model(self._episode.support_x)
        return checked_loss(self._learner.loss, predictions, self._episode.support_y)

    @property
    def predictions_after(self) -> Tensor:
        return self._after.predictions

    @property
    def loss_after(self) -> Tensor:
        return self._after.loss

    @cached_property
    def _after(self) -> Outcome:
        return self._outcome or self._learner.outcome(self._episode)

    @cached_property
    def _initial_model(self) -> Predictor:
        if not self._learner.differentiates_query_loss:
            raise TypeError(
                f"{type(self._learner).__name__} cannot be trained with this regularizer, which "
                "needs a query loss that is differentiated, as in MAML."
            )
        return self._learner.initial_predictor(self._episode.support_x)


@dataclass(frozen=True)
class Regularizer(ABC):
    """`meta_train` adds `weight` (λ) times the tasks' penalties, combined: by default, averaged."""

    weight: float

    def __post_init__(self) -> None:
        object.__setattr__(self, "weight", non_negative("weight", self.weight))

    @abstractmethod
    def penalty(self, task: Adaptation) -> Tensor:
        """One number for one task."""

    def combine(self, penalties: Tensor) -> Tensor:
        """One number for the penalties of all of a step's tasks."""
        return penalties.mean()

    @property
    def couples_tasks(self) -> bool:
        """Whether one task's effect depends on the others, as it does not in a mean."""
        return type(self).combine is not Regularizer.combine


@dataclass(frozen=True)
class Entropy(Regularizer):
    """Entropy TAML: be unsure before adapting and sure afterwards. The penalty is H(θ') − H(θ)."""

    weight: float = 0.1

    def penalty(self, task: Adaptation) -> Tensor:
        return -entropy_reduction(_initial_logits(task), task.predictions_after)


@dataclass(frozen=True)
class MaxEntropy(Regularizer):
    """Entropy TAML's first half: be unsure before adapting. The penalty is −H(θ)."""

    weight: float = 0.1

    def penalty(self, task: Adaptation) -> Tensor:
        return -entropy(_initial_logits(task)).mean()


@dataclass(frozen=True, init=False)
class Inequality(Regularizer):
    """Inequality TAML: the initial model should do equally well on all of a step's tasks.

    Args:
        index: Maps the tasks' losses at θ to one number, as `mc.inequality.theil` does. Give an
            order or an aversion with `functools.partial` or a lambda.
        weight: λ. By default 1, and 0.1 in `mc.rl.meta_train`.
        examples: Whether those losses are on the "query" or the "support" examples.
    """

    index: Callable[[Tensor], Tensor]
    examples: str

    def __init__(
        self,
        index: Callable[[Tensor], Tensor],
        weight: float | None = None,
        examples: str = "query",
    ) -> None:
        super().__init__(1.0 if weight is None else weight)
        if not callable(index):
            raise TypeError(f"index must be a function such as mc.inequality.theil, not {index!r}.")
        one_of("examples", examples, "query", "support")
        vars(self).update(index=index, examples=examples, _weighted=weight is not None)

    def with_default(self, weight: float) -> "Inequality":
        """The same regularizer, with `weight` if it was given none."""
        twin = copy.copy(self)
        vars(twin).update({} if vars(self).get("_weighted", True) else {"weight": weight})
        return twin

    def penalty(self, task: Adaptation) -> Tensor:
        return task.loss_before if self.examples == "query" else task.support_loss_before

    def combine(self, penalties: Tensor) -> Tensor:
        return self.index(penalties)


@dataclass(frozen=True)
class L2(Regularizer):
    """The control that the TAML paper calls MAML+L2. The penalty is ‖θ‖²."""

    weight: float = 1e-4

    def penalty(self, task: Adaptation) -> Tensor:
        return torch.stack([weight.square().sum() for weight in task.theta]).sum()


def _initial_logits(task: Adaptation) -> Tensor:
    if not task.is_classification:
        raise ValueError(
            "Entropy needs predicted classes, but these tasks are regression or ranking."
        )
    return task.predictions_before
