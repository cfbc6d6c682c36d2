"""Networks that give each candidate a score: … × candidates × features to … × candidates."""

from torch import Tensor, nn
from torch.nn.utils.rnn import pack_padded_sequence, pad_packed_sequence

from metacourse.checks import positive, whole
from metacourse.models.dense import MLP


class Ranker(MLP):
    """Scores each candidate alone. Each of its `depth` hidden layers is half as wide as the last.

    With `depth=0` it is linear, and under the pair loss a logistic regression.
    """

    space = {"width": (8, 16, 32), "depth": (1, 2)}  # what a search tries unless told otherwise

    def __init__(self, inputs: int, width: int = 32, depth: int = 1) -> None:
        width, depth = positive("width", width), whole("depth", depth)
        super().__init__(inputs, 1, [max(1, width >> layer) for layer in range(depth)])
        self.width, self.depth = width, depth

    def forward(self, x: Tensor) -> Tensor:
        return super().forward(x).squeeze(-1)


class HypRank(nn.Module):
    """Reads a request's list in both directions, so each score depends on the rivals.

    After Kim and others (2018). Rows of zeros at the end of a list are padding.
    """

    space = {"width": (8, 16, 32)}

    def __init__(self, inputs: int, width: int = 32) -> None:
        super().__init__()
        self.inputs, self.width = positive("inputs", inputs), positive("width", width)
        self.projection = MLP(inputs, width, ())
        self.lstm = nn.LSTM(width, width, batch_first=True, bidirectional=True)
        self.output = Ranker(width, width)

    def forward(self, x: Tensor) -> Tensor:
        lists, count = self.projection(x).reshape(-1, x.shape[-2], self.width), x.shape[-2]
        lengths = count - x.any(-1).flip(-1).byte().argmax(-1).flatten().cpu()
        packed = pack_padded_sequence(lists, lengths, batch_first=True, enforce_sorted=False)
        read, _ = pad_packed_sequence(self.lstm(packed)[0], batch_first=True, total_length=count)
        forwards, backwards = read.chunk(2, -1)
        return self.output(lists + forwards + backwards).view(x.shape[:-1])
