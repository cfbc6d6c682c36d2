"""Prototypical networks (Snell, Swersky and Zemel, 2017)."""

import torch
from torch import Tensor

from metacourse.learners.base import Predictor
from metacourse.learners.embedding import EmbeddingLearner


class Prototypical(EmbeddingLearner):
    """A query's logit is minus its squared distance from the class's mean embedding."""

    def learn(self, support: Tensor, members: Tensor) -> Predictor:
        counts = members.sum(0)
        prototypes = members.T @ support / counts.clamp(min=1)[:, None]

        def answer(queries: Tensor) -> Tensor:
            distances = (queries[:, None] - prototypes).square().sum(-1)
            return -distances.where(counts > 0, torch.inf)

        return answer
