"""What every learner offers to `meta_train` and `evaluate`."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any, NamedTuple

import torch.nn.functional as F
from torch import Tensor, nn

from metacourse.learners.losses import Loss, as_function, checked_loss
from metacourse.tasks import Episodes

Predictor = Callable[[Tensor], Tensor]


class Outcome(NamedTuple):
    """What came of training on one episode."""

    objective: Tensor  # the number that meta-training lowers
    loss: Tensor  # on the queries, after adaptation
    predictions: Tensor  # likewise


class Learner(nn.Module, ABC):
    """A rule that turns a support set into a predictor. A subclass needs only `adapt`.

    A learner is in training mode only while `meta_train` runs, so dropout is otherwise off.
    """

    transductive = False  # whether the answer to one query depends on the others

    def __init__(self, loss: Loss = F.cross_entropy) -> None:
        super().__init__()
        self.loss = as_function(loss)
        self.provenance: dict[str, Any] = {}  # how it was trained; kept in checkpoints
        self.eval()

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
        raise TypeError(
            f"{type(self).__name__} cannot be trained with this regularizer, which needs an "
            "initial model and a query loss that is differentiated, as in MAML."
        )

    def theta(self) -> list[Tensor]:
        """θ, the weights that a regularizer may penalise."""
        return [weight for weight in self.parameters() if weight.requires_grad]
