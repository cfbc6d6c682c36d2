"""Meta-Learner LSTM (Ravi and Larochelle, 2017)."""

import math

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from metacourse.checks import positive
from metacourse.learners.losses import Loss
from metacourse.learners.maml import MAML, Memory
from metacourse.learners.weights import Weights
from metacourse.models.lstm import gated

FORGET_BIAS = 4.5  # the forget gate starts at 0.99


class MetaLSTM(MAML):
    """The model's weights are the cell state of an LSTM: θ' ← f ∘ θ' − i ∘ ∇L.

    One small LSTM with `hidden` units reads each weight's gradient and the loss, and sets that
    weight's forget gate f and input gate i. Gradients enter as constants, so no second derivative
    is taken. The input gate starts near `inner_lr`. The other arguments are MAML's.
    """

    inner_lr_below = 1.0

    def __init__(
        self,
        model: nn.Module,
        inner_lr: float = 0.1,
        inner_steps: int = 5,
        *,
        hidden: int = 20,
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
        if not 0 < self.inner_lr < self.inner_lr_below:
            raise ValueError(f"inner_lr starts a gate, so it lies between 0 and 1, not {inner_lr}.")
        self.hidden = positive("hidden", hidden)
        like = next(model.parameters(), torch.empty(0))

        def small(*shape: int) -> nn.Parameter:
            return nn.Parameter(like.new_empty(shape).uniform_(-0.01, 0.01))

        # The LSTM's four gates read the coded gradient and loss, a constant 1, and its output.
        self.lstm = small(4 * hidden, 5 + hidden)
        # f and i read that output, the weight, and their own last values.
        self.gates, self.gate_feedback = small(2, hidden + 1), small(2, 1)
        input_bias = math.log(self.inner_lr / (1 - self.inner_lr))
        self.gate_bias = nn.Parameter(like.new_tensor([[FORGET_BIAS], [input_bias]]))

    def update(self, weights: Weights, slopes: Weights, loss: Tensor, memory: Memory) -> Weights:
        theta, slope = (torch.cat([x.flatten() for x in d.values()]) for d in (weights, slopes))
        output = self._read(slope.detach(), loss.detach(), memory)  # hidden × weights
        drive = self.gates[:, :-1] @ output + self.gates[:, -1:] * theta + self.gate_bias
        memory["gates"] = (drive + self.gate_feedback * memory.get("gates", 0)).sigmoid()
        forget, admit = memory["gates"]
        pieces = (forget * theta - admit * slope).split([w.numel() for w in weights.values()])
        return {k: piece.view_as(weights[k]) for k, piece in zip(weights, pieces, strict=True)}

    def _read(self, slope: Tensor, loss: Tensor, memory: Memory) -> Tensor:
        """One step of an ordinary LSTM, for all weights at once. vmap rejects `nn.LSTMCell`."""
        shared = torch.cat([log_sign(loss[None]), torch.ones_like(loss)[None, None]])
        inputs = [log_sign(slope), shared.expand(-1, len(slope))]
        seen = torch.cat([*inputs, memory["output"]] if memory else inputs)  # states start at 0
        drives = (self.lstm[:, : len(seen)] @ seen).chunk(4)
        memory["output"], memory["cell"] = gated(drives, memory.get("cell"))
        return memory["output"]


def log_sign(x: Tensor, p: float = 10) -> Tensor:
    """Numbers of any size as two of moderate size, on a new first axis.

    They are (ln|x| / p, sign x), or (−1, eᵖx) below e⁻ᵖ (Andrychowicz and others, 2016).
    """
    return torch.stack([(x.abs().log() / p).clamp(min=-1), (x * math.exp(p)).clamp(-1, 1)])
