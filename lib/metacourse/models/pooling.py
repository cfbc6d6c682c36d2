"""Batch norm followed by max-pooling, as one operation that may do them in the cheaper order."""

import math
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor, nn
from torch.overrides import handle_torch_function, has_torch_function

from metacourse.models.convolution import Conv3x3

NUMBERS_IN_CACHE = 2**19


def norm_then_pool(x: Tensor, weight: Tensor, bias: Tensor, eps: float) -> Tensor:
    """With no negative `weight` the two commute, so `TaskNorm` scales only what pooling keeps."""
    if has_torch_function((x,)):
        return handle_torch_function(norm_then_pool, (x,), x, weight, bias, eps)
    return F.max_pool2d(F.batch_norm(x, None, None, weight, bias, True, 0, eps), 2)


def run_block(block: nn.Module, images: Tensor) -> Tensor:
    """`block(images)`, and faster if it starts as Conv-4's pooled ones do, with no one watching."""
    match [*block.children()]:
        case [
            Conv3x3() as convolve,
            nn.BatchNorm2d(affine=True, track_running_stats=False) as norm,
            nn.MaxPool2d(kernel_size=2, stride=2, padding=0, ceil_mode=False) as pool,
            *rest,
        ] if not any(
            each._forward_hooks or each._forward_pre_hooks for each in (block, norm, pool)
        ):
            # A negative scale moves into the filter, which changes nothing after batch norm.
            signs = torch.where(norm.weight < 0, -1, 1)
            maps = norm_then_pool(convolve(images, signs), norm.weight * signs, norm.bias, norm.eps)
            for layer in rest:
                maps = layer(maps)
            return maps
    return block(images)


class MeasureAndPool(torch.autograd.Function):
    """… × N × H × W × C maps to each channel's mean and variance, the maxima, and their places.

    Autograd would make five more tensors of the maps' size for the gradient. This makes one.
    """

    @staticmethod
    def forward(maps: Tensor) -> tuple[Tensor, ...]:
        pixels = maps.flatten(-4, -2)
        mean = pixels.mean(-2)
        parts = pixels.split(max(1, NUMBERS_IN_CACHE // mean.numel()), -2)
        squares = torch.stack([(part - mean.unsqueeze(-2)).square_().sum(-2) for part in parts])
        found = F.max_pool2d(maps.flatten(0, -4).movedim(-1, 1), 2, return_indices=True)
        maxima, places = (each.movedim(1, -1).unflatten(0, maps.shape[:-3]) for each in found)
        return mean, squares.sum(0) / pixels.shape[-2], maxima, places

    @staticmethod
    def setup_context(ctx: Any, inputs: tuple[Any, ...], output: tuple[Tensor, ...]) -> None:
        ctx.mark_non_differentiable(output[3])
        ctx.set_materialize_grads(False)  # or the places would get a gradient of zeros
        ctx.save_for_backward(*inputs, output[0], output[3])

    @staticmethod
    def backward(ctx: Any, *gradients: Tensor) -> Any:
        (maps, mean, places), of_maxima = ctx.saved_tensors, gradients[2]
        count = math.prod(maps.shape[-4:-1])
        of_mean, of_variance = (torch.zeros_like(mean) if g is None else g for g in gradients[:2])
        slope = of_variance * (2 / count)
        offset = of_mean / count - slope * mean
        offset, slope = offset[..., None, None, :], slope[..., None, None, :]
        total = torch.addcmul(offset, maps.flatten(-3, -2), slope)
        if of_maxima is not None:
            total.scatter_add_(-2, places.flatten(-3, -2), of_maxima.flatten(-3, -2))
        return total.view_as(maps)

    @staticmethod
    def vmap(info: Any, axes: Any, maps: Tensor) -> Any:  # type: ignore[override]
        return MeasureAndPool.apply(maps.movedim(axes[0], 0)), (0, 0, 0, 0)
