"""Siamese networks (Koch, Zemel and Salakhutdinov, 2015)."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from metacourse.learners.base import Outcome, Predictor
from metacourse.learners.embedding import EmbeddingLearner
from metacourse.learners.labels import by_class
from metacourse.tasks import Episodes


class Siamese(EmbeddingLearner):
    """Learns whether two examples are of one class, and gives a query the label of its best match.

    The odds are σ(Σ αⱼ |aⱼ − bⱼ| + bias) for embeddings a and b.
    """

    differentiates_query_loss = False

    def __init__(self, model: nn.Module, *, features: int | None = None) -> None:
        super().__init__(model)
        size = self._size(features)
        # So that from the first step, a difference speaks against a match.
        self.alphas = nn.Parameter(torch.full([size], -8 / size))
        self.bias = nn.Parameter(torch.tensor(4.0))

    def same(self, first: Tensor, second: Tensor) -> Tensor:
        """The logit of "same class" for each pair: len(first) × len(second)."""
        return (first[:, None] - second).abs() @ self.alphas + self.bias

    def learn(self, support: Tensor, members: Tensor) -> Predictor:
        return lambda queries: by_class(self.same(queries, support), members).amax(1)

    def shares(self, support: Tensor, members: Tensor, queries: Tensor) -> Tensor:
        return self.same(queries, support).softmax(1)

    def outcome(self, episode: Episodes) -> Outcome:
        """The log loss on all the episode's pairs. Matches and mismatches count half each."""
        support, members, queries, truth = self.embedded(episode)
        points, labels = torch.cat([support, queries]), torch.cat([members, truth])
        logits, alike = self.same(points, points), labels @ labels.T
        matches = alike.triu(1)  # without an example and itself
        missed = (F.softplus(-logits) * matches).sum() / matches.sum()
        imagined = (F.softplus(logits) * (1 - alike)).sum() / (1 - alike).sum().clamp(min=1)
        return self.scored((missed + imagined) / 2, self.learn(support, members)(queries), episode)
