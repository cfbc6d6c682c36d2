"""Conv-4, the standard network of few-shot classification."""

import math

from torch import Tensor, nn

from metacourse.checks import positive, share, whole
from metacourse.models.convolution import Conv3x3
from metacourse.models.images import check_images
from metacourse.models.pooling import run_block


class Encoder(nn.Module):
    """Conv-4 without its head: four blocks of convolution, batch norm and ReLU.

    The first `halvings` blocks halve the image, by max-pooling or else by their stride. An image
    becomes feature maps of the shape `maps`, with `outputs` numbers in all. Batch norm would cancel
    a convolution's bias, so there is none.
    """

    def __init__(
        self,
        filters: int = 64,
        pooled: bool = True,
        channels: int = 1,
        size: int = 28,
        halvings: int = 4,
    ) -> None:
        super().__init__()
        self.filters, self.pooled = positive("filters", filters), bool(pooled)
        self.channels, self.size = positive("channels", channels), positive("size", size)
        self.halvings = whole("halvings", halvings)
        if halvings > 4:
            raise ValueError(f"Four blocks can halve an image four times, not {halvings}.")
        side = size // 2**halvings if pooled else math.ceil(size / 2**halvings)
        if not side:
            raise ValueError(
                f"Pooling {halvings} times needs images of at least {2**halvings} pixels, "
                f"not {size}."
            )
        self.maps, self.outputs = [filters, side, side], filters * side**2
        widths = enumerate([channels, filters, filters, filters])
        self.blocks = nn.Sequential(*(self._block(inputs, n < halvings) for n, inputs in widths))

    def _block(self, inputs: int, halves: bool) -> nn.Sequential:
        return nn.Sequential(
            Conv3x3(inputs, self.filters, stride=2 if halves and not self.pooled else 1),
            nn.BatchNorm2d(self.filters, track_running_stats=False),
            *([nn.MaxPool2d(2)] * (halves and self.pooled)),  # before ReLU: same result, less work
            nn.ReLU(),
        )

    def forward(self, images: Tensor) -> Tensor:  # N × channels × size × size
        check_images(type(self).__name__, images, self.channels, self.size)
        for block in self.blocks:
            images = run_block(block, images)
        return images  # N × filters × h × w


class Conv4(Encoder):
    """Four blocks that each halve the image, then a head.

    By default the convolutions halve it by their stride and the head reads the spatial mean, as in
    the MAML and TAML papers on Omniglot. With `pooled=True` max-pooling halves it and the head
    reads every position, as on natural images.
    """

    def __init__(
        self, ways: int, filters: int = 64, pooled: bool = False, channels: int = 1, size: int = 28
    ) -> None:
        super().__init__(filters, pooled, channels, size)
        self.ways = positive("ways", ways)
        self.head = nn.Linear(self.outputs if pooled else filters, ways)
        self.outputs = ways
        del self.maps

    def forward(self, images: Tensor) -> Tensor:
        maps = super().forward(images)
        return self.head(maps.flatten(1) if self.pooled else maps.mean((2, 3)))  # N × ways


class LeakyConv4(Conv4):
    """The TAML paper's own network for mini-ImageNet: pooled, with leaky ReLU and two dropouts.

    The paper gives neither their places nor their rate. Ours follow the last two blocks.
    """

    def __init__(
        self, ways: int, filters: int = 64, channels: int = 3, size: int = 84, dropout: float = 0.1
    ) -> None:
        super().__init__(ways, filters, True, channels, size)
        self.dropout = share("dropout", dropout)
        for place, block in enumerate(self.blocks):
            assert isinstance(block, nn.Sequential)
            block[-1] = nn.LeakyReLU()
            block.extend([nn.Dropout(dropout)] * (place >= 2))
