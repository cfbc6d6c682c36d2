"""One step of an LSTM, in plain operations: vmap rejects `nn.LSTMCell`."""

import torch
from torch import Tensor, nn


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
        admit, forget, proposal, show = drive.chunk(4, -1)
        cell = admit.sigmoid() * proposal.tanh()
        cell = cell if state is None else cell + forget.sigmoid() * state[1]
        return show.sigmoid() * cell.tanh(), cell

    def scan(self, sequence: Tensor) -> Tensor:
        """The output after each entry of the first axis."""
        state, outputs = None, []
        for x in sequence.unbind():
            state = self(x, state)
            outputs.append(state[0])
        return torch.stack(outputs)
