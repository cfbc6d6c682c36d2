"""Prototypical networks (Snell, Swersky and Zemel, 2017)."""

import torch.nn.functional as F
from torch import Tensor, nn

from metacourse.devices import bring_to
from metacourse.learners.base import Learner, Predictor
from metacourse.learners.network import Network


class Prototypical(Learner):
    """A query's logit is minus its squared distance from the class's mean embedding."""

    def __init__(self, model: nn.Module) -> None:
        super().__init__()
        self.model = model

    def adapt(self, support_x: Tensor, support_y: Tensor) -> Predictor:
        support_x, support_y = bring_to(self, (support_x, support_y))
        f = Network(self.model)
        embed = f.predictor(f.weights, support_x, transductive=False)
        points = embed(support_x).flatten(1)
        members = F.one_hot(support_y.long()).to(points).T  # classes × examples
        counts = members.sum(1)
        prototypes = members @ points / counts.clamp(min=1)[:, None]

        def predict(query_x: Tensor) -> Tensor:
            distances = (embed(query_x).flatten(1)[:, None] - prototypes).square().sum(-1)
            return -distances.where(counts > 0, float("inf"))

        return predict
