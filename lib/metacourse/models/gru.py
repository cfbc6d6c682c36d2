"""The GRU of the GRE-METL paper, Equations 8 to 11, which is not `nn.GRU`."""

import torch
from torch import Tensor, nn


def gru_step(h: Tensor, x: Tensor, gates: Tensor, candidate: Tensor) -> Tensor:
    """The next state. Both matrices have a row for each number of [h, x], and no bias.

    PyTorch resets after the product, and its update gate is the complement of this one.
    """
    update, reset = (torch.cat([h, x], -1) @ gates).sigmoid().chunk(2, -1)  # Eqs 8 and 9
    proposal = (torch.cat([reset * h, x], -1) @ candidate).tanh()  # Eq. 10
    return h + update * (proposal - h)  # Eq. 11


class TwoWayGRU(nn.Module):
    """Reads tokens forwards and backwards, from one start state, with weights for each way."""

    def __init__(self, inputs: int, hidden: int, context: int) -> None:
        super().__init__()
        self.start = nn.Linear(context, hidden)
        bound, rows = (3 / (hidden + inputs)) ** 0.5, hidden + inputs
        self.gates = nn.Parameter(torch.empty(2, rows, 2 * hidden).uniform_(-bound, bound))
        candidate = torch.empty(2, rows, hidden).uniform_(-bound, bound)
        # Gates start near a half, so this keeps the start state from fading to a sixteenth.
        candidate[:, :hidden] = 0.3 * candidate[:, :hidden] + 2 * torch.eye(hidden)
        self.candidate = nn.Parameter(candidate)

    def forward(self, tokens: Tensor, context: Tensor) -> Tensor:  # N × steps × inputs, N × context
        h = self.start(context).tanh().expand(2, -1, -1)
        for x in torch.stack([tokens, tokens.flip(1)]).unbind(2):
            h = gru_step(h, x, self.gates, self.candidate)
        return h.transpose(0, 1).flatten(1)  # N × 2 hidden: both final states
