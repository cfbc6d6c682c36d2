"""Memory-augmented neural networks (Santoro, Bartunov, Botvinick, Wierstra and Lillicrap, 2016)."""

from typing import NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from metacourse.checks import positive
from metacourse.learners.base import Outcome, Predictor
from metacourse.learners.embedding import EmbeddingLearner, cosines, unit
from metacourse.models.lstm import LSTMStep
from metacourse.tasks import Episodes

USAGE_DECAY = 0.99


class State(NamedTuple):
    controller: tuple[Tensor, Tensor] | None
    memory: Tensor  # … × slots × width
    reading: Tensor  # … × heads × slots: where each head last read
    usage: Tensor  # … × slots


class MANN(EmbeddingLearner):
    """An LSTM sees each example with the label of the one before, and has a memory to bind them.

    Each of its `heads` makes a key, adds it to the slots last read or to a least used one, and then
    reads by cosine. The paper's `model` is the bare pixels: pass `nn.Flatten()`, and their number
    as `features`. The cosines get a learned factor, as in a neural Turing machine.
    """

    ways: int
    differentiates_query_loss = False

    def __init__(
        self,
        model: nn.Module,
        ways: int,
        hidden: int = 200,
        slots: int = 128,
        width: int = 40,
        heads: int = 4,
        *,
        features: int | None = None,
    ) -> None:
        super().__init__(model)
        self.ways, self.hidden = positive("ways", ways), positive("hidden", hidden)
        self.slots, self.width = positive("slots", slots), positive("width", width)
        if not 2 <= (heads := positive("heads", heads)) <= slots:
            raise ValueError(f"heads must be from 2 to the number of slots, not {heads}.")
        self.heads, self.controller = heads, LSTMStep(self._size(features) + ways, hidden)
        self.keys = nn.Linear(hidden, heads * width, bias=False)
        self.gates = nn.Linear(hidden, heads)
        self.log_sharpness = nn.Parameter(torch.full([heads, 1], 1.5))
        self.head = nn.Linear(hidden + heads * width, ways)
        self._divide_labour()

    @torch.no_grad()
    def _divide_labour(self) -> None:
        """Start with heads that file examples in new slots, and heads that add the late labels.

        From the usual random weights, accuracy stays near chance for longer than a CPU can wait.
        """
        for_labels, ways = max(1, self.hidden // 4), self.ways  # the LSTM's first units
        weight = self.controller.read.weight.view(4, self.hidden, -1)
        weight[:, for_labels:, -ways:] = weight[:, :for_labels] = 0
        weight[2, :for_labels, -ways:].normal_()
        images = weight[2, for_labels:, :-ways].mul_(3)
        images -= images.mean(1, keepdim=True)  # or what all examples share would fill the keys
        self.controller.read.bias.view(4, -1).zero_()[1] = -4  # at first it forgets everything
        keys = self.keys.weight.view(self.heads, self.width, -1).normal_(0, 30 / self.hidden**0.5)
        keys[0::2, :, :for_labels] = keys[1::2, :, for_labels:] = 0
        self.gates.bias[0::2], self.gates.bias[1::2] = -2, 2
        # The output starts by asking which label's key the first kind of head has read.
        written = self.keys(self.controller(torch.eye(weight.shape[2])[-ways:], None)[0])
        codes = unit(written.view(ways, self.heads, -1).sum(1))
        asked = self.head.weight.zero_()[:, self.hidden :].unflatten(1, (self.heads, -1))
        asked[:, 0::2] = (codes - codes.mean(0))[:, None]

    def step(self, state: State, x: Tensor, last_label: Tensor) -> tuple[Tensor, State]:
        """The logits for `x`, and the next state. Leading axes of `x` are separate futures."""
        inputs = torch.cat([x, last_label.expand(*x.shape[:-1], -1)], -1)
        output, cell = self.controller(inputs, state.controller)
        keys = self.keys(output).unflatten(-1, (self.heads, self.width))

        places = state.usage.argsort(dim=-1, stable=True)[..., : self.heads, None]
        unused = (places == torch.arange(self.slots, device=x.device)).to(x)  # heads × slots
        gate = self.gates(output).sigmoid()[..., None]
        writing = gate * state.reading.mean(-2, keepdim=True) + (1 - gate) * unused
        memory = state.memory * (1 - unused[..., 0, :, None]) + writing.mT @ keys

        reading = (self.log_sharpness.exp() * cosines(keys, memory)).softmax(-1)
        usage = USAGE_DECAY * state.usage + (reading + writing).detach().sum(-2)
        logits = self.head(torch.cat([output, (reading @ memory).flatten(-2)], -1))
        return logits, State((output, cell), memory, reading, usage)

    def read(
        self, points: Tensor, labels: Tensor, after: tuple[State, Tensor] | None = None
    ) -> tuple[Tensor, tuple[State, Tensor]]:
        """The logits along a sequence whose labels come one step late, and where that leaves it."""
        shapes = [(self.slots, self.width), (self.heads, self.slots), (self.slots,)]
        state, last = after or (State(None, *map(points.new_zeros, shapes)), 0 * labels[0])
        answers = []
        for x, label in zip(points, labels, strict=True):
            logits, state = self.step(state, x, last)
            answers.append(logits)
            last = label
        return torch.stack(answers), (state, last)

    def learn(self, support: Tensor, members: Tensor) -> Predictor:
        _, (state, last) = self.read(support, members)
        return lambda queries: self.step(state, queries, last)[0]

    def outcome(self, episode: Episodes) -> Outcome:
        """The queries continue the sequence, and each one's label follows its answer."""
        support, members, queries, truth = self.embedded(episode)
        _, (state, last) = self.read(*self.in_random_order(support, members))
        logits, _ = self.read(queries, truth, (state, last))
        with torch.no_grad():
            predictions = self.step(state, queries, last)[0]
        return self.scored(F.cross_entropy(logits, episode.query_y), predictions, episode)
