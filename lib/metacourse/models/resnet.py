"""A small residual network (He, Zhang, Ren and Sun, 2016)."""

from collections.abc import Sequence
from itertools import pairwise

from torch import Tensor, nn

from metacourse.checks import positive
from metacourse.models.convolution import Conv3x3
from metacourse.models.images import check_images


class ResNet(nn.Module):
    """A stem, a stage of `depth` residual blocks for each of `widths`, and a head on the mean.

    The stem halves the image, and so does each stage after the first. The GRE-METL paper does not
    say which ResNet it used; `widths=[64, 128, 256, 512], depth=2` has ResNet-18's stages.
    """

    def __init__(
        self,
        ways: int,
        widths: Sequence[int] = (16, 32, 64),
        depth: int = 1,
        channels: int = 3,
        size: int = 84,
    ) -> None:
        super().__init__()
        self.ways, self.depth = positive("ways", ways), positive("depth", depth)
        self.channels, self.size = positive("channels", channels), positive("size", size)
        self.widths = [positive("a width", width) for width in widths]
        if not self.widths:
            raise ValueError("widths must list at least one stage's.")
        self.stem = nn.Sequential(*_normalised(channels, widths[0], 2), nn.ReLU())
        self.stages = nn.Sequential()
        for place, (before, width) in enumerate(pairwise([widths[0], *widths])):
            rest = (Block(width, width, 1) for _ in range(depth - 1))
            self.stages.append(nn.Sequential(Block(before, width, 2 if place else 1), *rest))
        self.head = nn.Linear(widths[-1], ways)

    def forward(self, images: Tensor) -> Tensor:  # N × channels × size × size
        check_images("ResNet", images, self.channels, self.size)
        return self.head(self.stages(self.stem(images)).mean((2, 3)))  # N × ways


class Block(nn.Module):
    """Two convolutions, whose result is added to their input."""

    def __init__(self, inputs: int, outputs: int, stride: int) -> None:
        super().__init__()
        self.stride = stride
        self.change = nn.Sequential(
            *_normalised(inputs, outputs, stride), nn.ReLU(), *_normalised(outputs, outputs, 1)
        )
        self.widen = nn.Identity() if inputs == outputs else nn.Linear(inputs, outputs, bias=False)

    def forward(self, maps: Tensor) -> Tensor:
        kept = maps[..., :: self.stride, :: self.stride].movedim(1, -1)
        return (self.change(maps) + self.widen(kept).movedim(-1, 1)).relu()


def _normalised(inputs: int, outputs: int, stride: int) -> list[nn.Module]:
    return [Conv3x3(inputs, outputs, stride), nn.BatchNorm2d(outputs, track_running_stats=False)]
