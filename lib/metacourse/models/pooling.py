"""Batch norm followed by max-pooling, as one operation that may do them in the cheaper order."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn
from torch.overrides import handle_torch_function, has_torch_function

from metacourse.models.convolution import Conv3x3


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
