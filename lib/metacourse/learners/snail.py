"""SNAIL, the simple neural attentive learner (Mishra, Rohaninejad, Chen and Abbeel, 2018)."""

import math

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from metacourse.checks import positive
from metacourse.learners.base import Predictor
from metacourse.learners.embedding import EmbeddingLearner

QUERIES_AT_ONCE = 512  # attention scores all their pairs before it masks them


class SNAIL(EmbeddingLearner):
    """Reads the support set as a sequence of (embedding, label), and then the query, unlabelled.

    Causal attention alternates with causal convolutions of `width` filters, which reach back over
    `ways` × `shots` steps. Each block appends its output to its input. Nothing looks ahead, so all
    queries share one pass over the support set: each is computed as if it alone came next.
    """

    ways: int

    def __init__(
        self,
        model: nn.Module,
        ways: int,
        shots: int,
        width: int = 128,
        *,
        features: int | None = None,
    ) -> None:
        super().__init__(model)
        self.ways, self.shots = positive("ways", ways), positive("shots", shots)
        self.width, size = positive("width", width), self._size(features) + ways
        self.blocks = nn.ModuleList()
        for stage, values in enumerate([math.ceil(width / 4), width, 2 * width]):
            for level in range(math.ceil(math.log2(ways * shots + 1)) if stage else 0):
                self.blocks.append(GatedConvolution(size, width, dilation=2**level))
                size += width
            self.blocks.append(Attention(size, 2 * values, values))
            size += values
        self.head = nn.Linear(size, ways)

    def read(self, steps: Tensor, shared: int) -> Tensor:
        """The logits at each of `steps`. Those after the first `shared` do not see each other."""
        for block in self.blocks:
            steps = torch.cat([steps, block(steps, shared)], 1)
        return self.head(steps)

    def learn(self, support: Tensor, members: Tensor) -> Predictor:
        labelled = torch.cat(self.in_random_order(support, members), 1)

        def answer(queries: Tensor) -> Tensor:
            steps = torch.cat([labelled, F.pad(queries, (0, self.ways))])
            return self.read(steps, len(labelled))[len(labelled) :]

        return lambda queries: torch.cat([*map(answer, queries.split(QUERIES_AT_ONCE))])


class GatedConvolution(nn.Module):
    """tanh ∘ sigmoid of a step and of the one `dilation` before it."""

    def __init__(self, inputs: int, filters: int, dilation: int) -> None:
        super().__init__()
        self.dilation, self.both = dilation, nn.Linear(2 * inputs, 2 * filters)

    def forward(self, steps: Tensor, shared: int) -> Tensor:
        places = torch.arange(len(steps), device=steps.device).clamp(max=shared)
        earlier = F.pad(steps[:shared], (0, 0, self.dilation, 0)).index_select(0, places)
        signal, gate = self.both(torch.cat([earlier, steps], 1)).chunk(2, 1)
        return signal.tanh() * gate.sigmoid()


class Attention(nn.Module):
    """Each step reads itself and those before it."""

    def __init__(self, inputs: int, keys: int, values: int) -> None:
        super().__init__()
        self.key, self.probe = nn.Linear(inputs, keys), nn.Linear(inputs, keys)
        self.value = nn.Linear(inputs, values)
        # Attention then starts as likeness. From unrelated maps, training long stays at chance.
        nn.init.normal_(self.key.weight, std=inputs**-0.5)
        self.probe.load_state_dict(self.key.state_dict())

    def forward(self, steps: Tensor, shared: int) -> Tensor:
        keys, places = self.key(steps), torch.arange(len(steps), device=steps.device)
        seen = (places < places.clamp(max=shared)[:, None]) | (places == places[:, None])
        scores = self.probe(steps) @ keys.T / math.sqrt(keys.shape[1])
        return scores.where(seen, -torch.inf).softmax(1) @ self.value(steps)
