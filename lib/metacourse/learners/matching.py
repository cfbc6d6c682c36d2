"""Matching networks (Vinyals, Blundell, Lillicrap, Kavukcuoglu and Wierstra, 2016)."""

import math

import torch
from torch import Tensor, nn

from metacourse.checks import whole
from metacourse.learners.base import Predictor
from metacourse.learners.embedding import EmbeddingLearner, cosines
from metacourse.learners.labels import by_class
from metacourse.models.lstm import LSTMStep


class Matching(EmbeddingLearner):
    """A query attends to the support examples by cosine, and adds up their labels.

    With `full_context`, a two-way LSTM first lets each support embedding depend on the others, and
    another refines the query's while it `reads` the support set that many times. The cosines get a
    learned factor, which the paper lacks: without one, no answer can be confident.
    """

    def __init__(
        self,
        model: nn.Module,
        full_context: bool = True,
        reads: int = 3,
        *,
        features: int | None = None,
    ) -> None:
        super().__init__(model)
        self.full_context, self.reads = bool(full_context), whole("reads", reads)
        self.log_sharpness = nn.Parameter(torch.tensor(math.log(10)))
        if full_context:
            size = self._size(features)
            self.forwards, self.backwards = LSTMStep(size, size), LSTMStep(size, size)
            self.reader = LSTMStep(2 * size, size)

    def learn(self, support: Tensor, members: Tensor) -> Predictor:
        keys = self._keys(support)
        return lambda queries: by_class(self._match(keys, queries), members).logsumexp(1)

    def shares(self, support: Tensor, members: Tensor, queries: Tensor) -> Tensor:
        return self._match(self._keys(support), queries).softmax(1)

    def _keys(self, support: Tensor) -> Tensor:
        """The paper's g(xᵢ, S)."""
        if not self.full_context:
            return support
        return support + self.forwards.scan(support) + self.backwards.scan(support.flip(0)).flip(0)

    def _match(self, keys: Tensor, queries: Tensor) -> Tensor:
        """Scaled cosines between the paper's f(x, S) and the keys."""
        refined, state = queries, None
        for _ in range(self.reads if self.full_context else 0):
            read = (refined @ keys.T).softmax(1) @ keys
            output, cell = self.reader(torch.cat([queries, read], 1), state)
            refined = output + queries
            state = refined, cell
        return self.log_sharpness.exp() * cosines(refined, keys)
