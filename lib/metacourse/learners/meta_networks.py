"""Meta networks (Munkhdalai and Yu, 2017)."""

import torch
from torch import Tensor, nn

from metacourse.checks import positive
from metacourse.learners.base import Predictor
from metacourse.learners.embedding import EmbeddingLearner, cosines
from metacourse.learners.meta_lstm import log_sign
from metacourse.models.lstm import LSTMStep

UNITS, PRECISION = 20, 7  # of the two generators, and of their coding of gradients


class MetaNetworks(EmbeddingLearner):
    """Small networks turn the support examples' gradients into fast weights, beside the slow ones.

    An LSTM makes one set for the whole task, which shapes the keys. An MLP makes one for each
    example, and a query classifies with a mixture of those, by the cosines of its key to theirs.

    It is smaller than the paper's: the keys and the classifier share `model`, and each has two
    layers with fast weights, `hidden` units wide. The keys' loss is cross-entropy at any shots.
    """

    ways: int

    def __init__(
        self, model: nn.Module, ways: int, hidden: int = 32, *, features: int | None = None
    ) -> None:
        super().__init__(model)
        self.ways, self.hidden = positive("ways", ways), positive("hidden", hidden)
        size = self._size(features)
        self.keyer, self.classifier = (FastAndSlow(size, hidden, ways) for _ in range(2))
        self.for_task, self.task_output = LSTMStep(2, UNITS), nn.Linear(UNITS, 1)
        self.for_example = nn.Sequential(
            nn.Linear(2, UNITS), nn.ReLU(), nn.Linear(UNITS, UNITS), nn.ReLU(), nn.Linear(UNITS, 1)
        )
        self.log_sharpness = nn.Parameter(torch.tensor(2.0))

    def learn(self, support: Tensor, members: Tensor) -> Predictor:
        history = self.for_task.scan(_coded(self.keyer.gradients(support, members)))
        task_weights = self.task_output(history[-1])[:, 0]
        stored = self.for_example(_coded(self.classifier.gradients(support, members)))[..., 0]
        keys = self.keyer.code(support, task_weights)

        def answer(queries: Tensor) -> Tensor:
            likeness = cosines(self.keyer.code(queries, task_weights), keys)
            attention = (self.log_sharpness.exp() * likeness).softmax(1)
            return self.classifier(queries, attention @ stored)

        return answer


class FastAndSlow(nn.Module):
    """Two layers, each the sum of a slow and a fast one. Fast weights come as one flat vector."""

    def __init__(self, inputs: int, hidden: int, outputs: int) -> None:
        super().__init__()
        self.first, self.second = nn.Linear(inputs, hidden), nn.Linear(hidden, outputs)

    def code(self, x: Tensor, fast: Tensor) -> Tensor:
        """The hidden layer."""
        own = fast[..., : self.first.weight.numel()]
        return self.first(x).relu() + _apply(own, x).relu()

    def forward(self, x: Tensor, fast: Tensor) -> Tensor:
        code = self.code(x, fast)
        return self.second(code) + _apply(fast[..., self.first.weight.numel() :], code)

    @torch.no_grad()
    def gradients(self, x: Tensor, labels: Tensor) -> Tensor:
        """Examples × weights: the gradient of each one's cross-entropy under the slow weights."""
        code = self.first(x).relu()
        error = self.second(code).softmax(1) - labels
        back = error @ self.second.weight * (code > 0)
        outer = [(a[:, :, None] * b[:, None]).flatten(1) for a, b in ((back, x), (error, code))]
        return torch.cat(outer, 1)


def _apply(flat: Tensor, x: Tensor) -> Tensor:
    """Scaled so that fast weights of size 1 are about as strong as the slow ones."""
    matrix = flat.unflatten(-1, (-1, x.shape[1]))
    return (matrix @ x[..., None])[..., 0] / x.shape[1] ** 0.5


def _coded(gradients: Tensor) -> Tensor:
    return log_sign(gradients, PRECISION).movedim(0, -1)
