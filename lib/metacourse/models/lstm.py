"""One step of an LSTM, in plain operations: vmap rejects `nn.LSTMCell`."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn


def gated(drives: Sequence[Tensor], cell: Tensor | None) -> tuple[Tensor, Tensor]:
    """The next output and cell, from what drives the four gates. None stands for zeros."""
    admit, forget, proposal, show = drives
    written = admit.sigmoid() * proposal.tanh()
    cell = written if cell is None else written + forget.sigmoid() * cell
    return show.sigmoid() * cell.tanh(), cell


class LSTMStep(nn.Module):
    """`nn.LSTMCell`'s equations, for any leading axes. The forget gate starts mostly open."""

    def __init__(self, inputs: int, hidden: int) -> None:
        super().__init__()
        self.read = nn.Linear(inputs, 4 * hidden)
        self.recall = nn.Linear(hidden, 4 * hidden, bias=False)
        nn.init.ones_(self.read.bias[hidden : 2 * hidden])

    def forward(self, x: Tensor, state: tuple[Tensor, Tensor] | None) -> tuple[Tensor, Tensor]:
        """The next output and cell. None stands for zeros."""
        drive = self.read(x) if state is None else self.read(x) + self.recall(state[0])
        return gated(drive.chunk(4, -1), None if state is None else state[1])

    def scan(self, sequence: Tensor) -> Tensor:
        """The output after each entry of the first axis."""
        state, outputs = None, []
        for x in sequence.unbind():
            state = self(x, state)
            outputs.append(state[0])
        return torch.stack(outputs)
