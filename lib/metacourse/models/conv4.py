"""Conv-4, the standard network of few-shot classification."""

from torch import Tensor, nn

from metacourse.checks import positive
from metacourse.models.convolution import Conv3x3
from metacourse.models.images import check_images


class Conv4(nn.Module):
    """Four blocks of convolution, batch norm and ReLU that each halve the image, then a head.

    By default the convolutions halve it by their stride and the head reads the spatial mean, as in
    the MAML and TAML papers on Omniglot. With `pooled=True` max-pooling halves it and the head
    reads every position, as on natural images. Batch norm would cancel a convolution's bias, so
    there is none.
    """

    def __init__(
        self, ways: int, filters: int = 64, pooled: bool = False, channels: int = 1, size: int = 28
    ) -> None:
        super().__init__()
        self.ways, self.filters = positive("ways", ways), positive("filters", filters)
        self.channels, self.size = positive("channels", channels), positive("size", size)
        self.pooled = bool(pooled)
        if pooled and size < 16:
            raise ValueError(f"Pooling four times needs images of at least 16 pixels, not {size}.")
        self.blocks = nn.Sequential(*map(self._block, [channels, filters, filters, filters]))
        self.head = nn.Linear(filters * (size // 16) ** 2 if pooled else filters, ways)

    def _block(self, inputs: int) -> nn.Module:
        return nn.Sequential(
            Conv3x3(inputs, self.filters, stride=1 if self.pooled else 2),
            nn.BatchNorm2d(self.filters, track_running_stats=False),
            *([nn.MaxPool2d(2)] if self.pooled else []),  # before ReLU: same result, less work
            nn.ReLU(),
        )

    def forward(self, images: Tensor) -> Tensor:  # N × channels × size × size
        check_images("Conv4", images, self.channels, self.size)
        maps = self.blocks(images)  # N × filters × h × w
        return self.head(maps.flatten(1) if self.pooled else maps.mean((2, 3)))  # N × ways
