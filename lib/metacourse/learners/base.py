"""What every learner offers to `meta_train` and `evaluate`."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any, NamedTuple, Self

import torch.nn.functional as F
from torch import Tensor, nn

from metacourse.learners.losses import Loss, as_function, checked_loss
from metacourse.learners.weights import is_frozen, trainable_weights
from metacourse.tasks import Episodes, Tasks

Predictor = Callable[[Tensor], Tensor]


class Outcome(NamedTuple):
    """What came of training on one episode."""

    objective: Tensor  # the number that meta-training lowers
    loss: Tensor  # on the queries, after adaptation
    predictions: Tensor  # likewise


class Learner(nn.Module, ABC):
    """A rule that turns a support set into a predictor. A subclass needs only `adapt`.

    A learner is in training mode only while `meta_train` runs, so dropout is otherwise off.
    Frozen parts never are.
    """

    transductive = False  # whether the answer to one query depends on the others
    differentiates_query_loss = True  # which regularizers that look at predictions rely on
    inner_lr_below = math.inf  # a study tunes no inner rate up to this

    def __init__(self, loss: Loss = F.cross_entropy) -> None:
        super().__init__()
        self.loss = as_function(loss)
        self.provenance: dict[str, Any] = {}  # how it was trained; kept in checkpoints
        self.eval()

    def __setattr__(self, name: str, value: Any) -> None:
        super().__setattr__(name, value)
        if isinstance(value, nn.Module):  # a new module arrives in training mode
            self.train(self.training)

    def train(self, mode: bool = True) -> Self:
        super().train(mode)
        for layer in self.modules():
            if mode and layer is not self and is_frozen(layer):
                layer.eval()
        return self

    @abstractmethod
    def adapt(self, support_x: Tensor, support_y: Tensor) -> Predictor:
        """Learn one task from its support set. The learner itself does not change."""

    def outcome(self, episode: Episodes) -> Outcome:
        """Adapt, then score the queries."""
        predictions = self.adapt(episode.support_x, episode.support_y)(episode.query_x)
        loss = checked_loss(self.loss, predictions, episode.query_y)
        return Outcome(objective=loss, loss=loss, predictions=predictions)

    def initial_predictor(self, support_x: Tensor) -> Predictor:
        """The model before adaptation, for regularizers that look at it."""
        raise NotImplementedError(
            f"{type(self).__name__} has no initial_predictor, which this regularizer needs."
        )

    def check_training_tasks(self, tasks: Tasks) -> None:
        """Raise if `outcome` cannot train on these classification tasks."""

    def theta(self) -> list[Tensor]:
        """θ, the weights that a regularizer may penalise."""
        return trainable_weights(self)
