"""A 3×3 convolution of stride 1 by PyTorch's own kernels, for inputs whose patches are too large.

The output and the weight's gradient are both bilinear, and their derivatives are again those two.
So a second derivative needs only fast kernels, which the stock layer's does not use.
"""

from collections.abc import Callable, Sequence
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor


class _Bilinear(torch.autograd.Function):
    @staticmethod
    def setup_context(ctx: Any, inputs: tuple[Any, ...], output: Tensor) -> None:
        ctx.save_for_backward(*inputs)


class Slide(_Bilinear):
    """N × H × W × inputs images and a 3 × 3 × inputs × outputs weight to N × H × W × outputs."""

    @staticmethod
    def forward(images: Tensor, weight: Tensor) -> Tensor:
        kernel = weight.permute(3, 0, 1, 2).contiguous().permute(0, 3, 1, 2)
        return F.conv2d(_channels_last(images), kernel, padding=1).permute(0, 2, 3, 1).contiguous()

    @staticmethod
    def backward(ctx: Any, *gradients: Tensor) -> Any:
        (images, weight), (slope,) = ctx.saved_tensors, gradients
        return (
            Slide.apply(slope, _reversed(weight)) if ctx.needs_input_grad[0] else None,
            _Correlate.apply(images, slope) if ctx.needs_input_grad[1] else None,
        )

    @staticmethod
    def vmap(info: Any, axes: Any, images: Tensor, weight: Tensor) -> Any:  # type: ignore[override]
        if axes[1] is not None:
            return _each_task(Slide.apply, info.batch_size, axes, images, weight)
        images = images.movedim(axes[0], 0)
        return Slide.apply(images.flatten(0, 1), weight).unflatten(0, images.shape[:2]), 0


class _Correlate(_Bilinear):
    """Images, and the gradient at `Slide`'s output, to the gradient of its weight."""

    @staticmethod
    def forward(images: Tensor, slope: Tensor) -> Tensor:
        like = _channels_last(images.new_empty(slope.shape[-1], 3, 3, images.shape[-1]))
        ones, wanted = [1, 1], [False, True, False]
        settings = like, None, ones, ones, ones, False, [0, 0], 1, wanted
        found = torch.ops.aten.convolution_backward(
            *map(_channels_last, (slope, images)), *settings
        )
        return found[1].permute(2, 3, 1, 0).contiguous()

    @staticmethod
    def backward(ctx: Any, *gradients: Tensor) -> Any:
        (images, slope), (weight,) = ctx.saved_tensors, gradients
        return (
            Slide.apply(slope, _reversed(weight)) if ctx.needs_input_grad[0] else None,
            Slide.apply(images, weight) if ctx.needs_input_grad[1] else None,
        )

    @staticmethod
    def vmap(info: Any, axes: Any, images: Tensor, slope: Tensor) -> Any:  # type: ignore[override]
        return _each_task(_Correlate.apply, info.batch_size, axes, images, slope)


def _channels_last(images: Tensor) -> Tensor:
    return images.contiguous().permute(0, 3, 1, 2)


def _reversed(weight: Tensor) -> Tensor:
    return weight.flip(0, 1).mT


def _each_task(apply: Callable[..., Tensor], count: int, axes: Any, *pair: Tensor) -> Any:
    """At this size one task fills the kernel, and a grouped convolution would be slower."""

    def tasks(x: Tensor, axis: int | None) -> Sequence[Tensor]:
        if axis is None:
            return [x] * count
        return [x.squeeze(axis)] if count == 1 else x.unbind(axis)  # unbind's derivative copies

    results = [*map(apply, *map(tasks, pair, axes))]
    return results[0][None] if count == 1 else torch.stack(results), 0
