"""A 3×3 convolution that stays fast when every task has its own weights.

It cuts the image into patches and multiplies them by the weights. Mapped over tasks that
is one batched matrix product, and so are all its derivatives. The stock layer becomes a grouped
convolution instead, whose second derivative is slow.
"""

import functools
import math
from typing import Any

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor, nn

from metacourse.models.sliding import Slide

# From so many numbers in one task's output, cutting patches costs more than it saves.
OUTPUTS_WORTH_SLIDING = {"cpu": 60_000}


class Conv3x3(nn.Module):
    """Like `nn.Conv2d(inputs, outputs, 3, stride, padding=1, bias=False)`.

    The weight is stored as 3 × 3 × inputs × outputs, the order that the matrix product reads.
    """

    def __init__(self, inputs: int, outputs: int, stride: int) -> None:
        super().__init__()
        self.stride = stride
        bound = 1 / math.sqrt(9 * inputs)  # PyTorch's default for a convolution
        self.weight = nn.Parameter(torch.empty(3, 3, inputs, outputs).uniform_(-bound, bound))

    def forward(self, images: Tensor, signs: Tensor | None = None) -> Tensor:  # N × C × H × W
        weight = self.weight if signs is None else self.weight * signs  # one for each filter
        outputs = images[:, 0].numel() * weight.shape[-1]
        if self.stride == 1 and outputs >= OUTPUTS_WORTH_SLIDING.get(images.device.type, math.inf):
            return Slide.apply(images.permute(0, 2, 3, 1), weight).permute(0, 3, 1, 2)
        return (self.patches(images) @ weight.flatten(0, 2)).permute(0, 3, 1, 2)

    def patches(self, images: Tensor) -> Tensor:  # N × H' × W' × 9C
        return _Cut.apply(images.permute(0, 2, 3, 1), self.stride)

    def extra_repr(self) -> str:
        return f"{self.weight.shape[2]}, {self.weight.shape[3]}, stride={self.stride}"


# Cutting and pasting are linear and each other's transpose, so each is the other's derivative.
# Both accept any leading axes, which is all that their rule for vmap needs.


class _Cut(torch.autograd.Function):
    """… × H × W × C images to … × H' × W' × 9C patches."""

    @staticmethod
    def forward(images: Tensor, stride: int) -> Tensor:
        windows = F.pad(images, (0, 0, 1, 1, 1, 1)).unfold(-3, 3, stride).unfold(-3, 3, stride)
        return windows.movedim(-3, -1).contiguous().flatten(-3)

    @staticmethod
    def setup_context(ctx: Any, inputs: tuple[Any, ...], output: Tensor) -> None:
        images, stride = inputs
        ctx.geometry = (stride, *images.shape[-3:-1])

    @staticmethod
    def backward(ctx: Any, *gradients: Tensor) -> Any:
        return _Paste.apply(gradients[0], ctx.geometry), None

    @staticmethod
    def vmap(info: Any, axes: Any, images: Tensor, stride: int) -> Any:  # type: ignore[override]
        return _Cut.apply(images.movedim(axes[0], 0), stride), 0


class _Paste(torch.autograd.Function):
    """Patches back to images, adding where they overlap."""

    @staticmethod
    def forward(patches: Tensor, geometry: tuple[int, int, int]) -> Tensor:
        if patches.device.type != "cpu":
            return _paste_by_windows(patches, *geometry)
        *leading, rows, columns, features = patches.shape
        sources, starts = map(torch.tensor, _overlaps(*geometry))
        image = torch.arange(math.prod(leading))[:, None]
        # An embedding bag adds up listed rows in one pass; nine strided additions take nine.
        pixels = F.embedding_bag(
            (sources + image * (rows * columns * 9)).flatten(),
            patches.detach().reshape(-1, features // 9),
            (starts + image * len(sources)).flatten(),
            mode="sum",
        )
        return pixels.view(*leading, *geometry[1:], features // 9)

    @staticmethod
    def setup_context(ctx: Any, inputs: tuple[Any, ...], output: Tensor) -> None:
        ctx.stride = inputs[1][0]

    @staticmethod
    def backward(ctx: Any, *gradients: Tensor) -> Any:
        return _Cut.apply(gradients[0], ctx.stride), None

    @staticmethod
    def vmap(info: Any, axes: Any, patches: Tensor, geometry: Any) -> Any:  # type: ignore[override]
        return _Paste.apply(patches.movedim(axes[0], 0), geometry), 0


def _paste_by_windows(patches: Tensor, stride: int, height: int, width: int) -> Tensor:
    """Undoes `_Cut`'s steps one by one, which needs no table of indices on the device."""
    *leading, rows, _, features = patches.shape
    channels, axis = features // 9, len(leading)
    windows = patches.unflatten(-1, (3, 3, channels)).movedim(-1, -3)
    undo = torch.ops.aten.unfold_backward
    strips = undo(windows, [*leading, rows, width + 2, channels, 3], axis + 1, 3, stride)
    padded = undo(strips, [*leading, height + 2, width + 2, channels], axis, 3, stride)
    return padded[..., 1:-1, 1:-1, :].contiguous()


@functools.cache
def _overlaps(stride: int, height: int, width: int) -> tuple[np.ndarray, np.ndarray]:
    """The patch cells of one image, sorted by their pixel, and where each pixel's cells start."""
    pixels = np.arange(height * width)
    padded = np.pad(pixels.reshape(height, width), 1, constant_values=-1)
    pixel_of = np.lib.stride_tricks.sliding_window_view(padded, (3, 3))[::stride, ::stride].ravel()
    cells = np.argsort(pixel_of, kind="stable")[np.count_nonzero(pixel_of < 0) :]
    return cells, np.searchsorted(pixel_of[cells], pixels)
