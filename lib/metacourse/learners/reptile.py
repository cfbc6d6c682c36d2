"""Reptile (Nichol, Achiam and Schulman, 2018)."""

import torch
import torch.nn.functional as F
from torch import nn

from metacourse.learners.base import Outcome
from metacourse.learners.losses import Loss, checked_loss
from metacourse.learners.maml import MAML
from metacourse.learners.network import Network
from metacourse.tasks import Episodes


class Reptile(MAML):
    """Adapts as MAML does, but learns by moving θ towards the adapted weights θ'.

    It learns from support sets alone, so train it on more shots than it is tested with. With one
    inner step it is ordinary training on all tasks at once. The arguments are MAML's.
    """

    differentiates_query_loss = False

    def __init__(
        self,
        model: nn.Module,
        inner_lr: float = 0.1,
        inner_steps: int = 5,
        *,
        loss: Loss = F.cross_entropy,
        test_steps: int | None = None,
        transductive: bool = False,
    ) -> None:
        super().__init__(
            model,
            inner_lr,
            inner_steps,
            loss=loss,
            test_steps=test_steps,
            first_order=True,
            transductive=transductive,
        )

    def outcome(self, episode: Episodes) -> Outcome:
        """The objective is ½‖θ − θ'‖² with θ' held constant, so that its gradient is θ − θ'."""
        f = Network(self.model)
        with torch.no_grad():
            adapted = self.descend(f, episode.support_x, episode.support_y)
            predictions = f.predictor(adapted, episode.support_x, self.transductive)(
                episode.query_x
            )
        squares = [(theta - adapted[name]).square().sum() for name, theta in f.weights.items()]
        loss = checked_loss(self.loss, predictions, episode.query_y)
        return Outcome(objective=torch.stack(squares).sum() / 2, loss=loss, predictions=predictions)
