"""Fully connected networks."""

from collections.abc import Sequence
from itertools import pairwise

import torch
from torch import Tensor, nn

from metacourse.checks import positive
from metacourse.models.images import check_images


class NoConv(nn.Module):
    """The "no conv" network of the TAML paper: 256-128-64-64 with batch norm and leaky ReLU."""

    def __init__(self, ways: int, channels: int = 1, size: int = 28) -> None:
        super().__init__()
        self.ways = positive("ways", ways)
        self.channels, self.size = positive("channels", channels), positive("size", size)
        self.layers = nn.Sequential()
        for inputs, outputs in pairwise([channels * size**2, 256, 128, 64, 64]):
            self.layers.append(nn.Linear(inputs, outputs, bias=False))
            self.layers.append(nn.BatchNorm1d(outputs, track_running_stats=False))
            self.layers.append(nn.LeakyReLU())
        self.head = nn.Linear(64, ways)

    def forward(self, images: Tensor) -> Tensor:  # N × channels × size × size
        check_images("NoConv", images, self.channels, self.size)
        return self.head(self.layers(images.flatten(1)))  # N × ways


class MLP(nn.Module):
    """A ReLU network. The default, 1-40-40-1, is the one that the MAML paper fits to sinusoids."""

    def __init__(self, inputs: int = 1, outputs: int = 1, hidden: Sequence[int] = (40, 40)) -> None:
        super().__init__()
        self.inputs, self.outputs = positive("inputs", inputs), positive("outputs", outputs)
        self.hidden = [positive("a hidden width", width) for width in hidden]
        widths = [inputs, *hidden]
        self.layers = nn.Sequential()
        for pair in pairwise(widths):
            self.layers.extend([nn.Linear(*pair), nn.ReLU()])
        self.head = nn.Linear(widths[-1], outputs)

    def forward(self, x: Tensor) -> Tensor:  # N × inputs
        if x.ndim < 2 or x.shape[-1] != self.inputs:
            given = "×".join(map(str, x.shape))
            raise ValueError(f"This MLP takes inputs of shape N×{self.inputs}, but got {given}.")
        return self.head(self.layers(self.scaled(x)))  # N × outputs

    def scaled(self, x: Tensor) -> Tensor:
        return x


class ScaledMLP(MLP):
    """An MLP for features in any units. It standardises them itself, so a checkpoint does too.

    `moments` are their means and deviations on the training classes: `tasks.train.moments`.
    """

    def __init__(
        self, moments: Sequence[Sequence[float]], outputs: int, hidden: Sequence[int] = (64, 64)
    ) -> None:
        self.moments = centre, spread = [[*map(float, each)] for each in moments]
        super().__init__(len(centre), outputs, hidden)
        self.centre = nn.Buffer(torch.tensor(centre))
        self.spread = nn.Buffer(torch.tensor([each or 1.0 for each in spread]))

    def scaled(self, x: Tensor) -> Tensor:
        return (x - self.centre) / self.spread


class Additive(nn.Module):
    """Linear regression with a weight vector, and so a parameter group, for each input group."""

    def __init__(self, groups: Sequence[int]) -> None:
        super().__init__()
        self.groups = [positive("a group's width", width) for width in groups]
        self.parts = nn.ParameterList(torch.zeros(width) for width in self.groups)

    def forward(self, x: Tensor) -> Tensor:
        return x @ torch.cat([*self.parts])[:, None]
