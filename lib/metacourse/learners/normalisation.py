"""Normalisation within one task: statistics come from that task's batch, never from a history."""

import math
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor
from torch.overrides import TorchFunctionMode

from metacourse.models.pooling import MeasureAndPool, norm_then_pool

NUMBERS_WORTH_FUSING = {"cpu": 60_000}


class Moments(NamedTuple):
    """What one batch-norm layer measured on one batch, per channel."""

    minus_mean: Tensor  # adding has a cheaper derivative than subtracting
    variance: Tensor


class TaskNorm(TorchFunctionMode):
    """Within this context every batch-norm layer, stock ones too, is `batch_norm` below.

    Without `given` moments each layer measures its own input, and they collect in `moments`.
    Passing those to a second context normalises the queries as the support set was.
    """

    def __init__(self, given: Sequence[Moments] | None = None) -> None:
        super().__init__()
        self.given = given
        self.moments: list[Moments] = []

    def __torch_function__(
        self, func: Callable[..., Any], types: Any, args: Any = (), kwargs: Any = None
    ) -> Any:
        kwargs = kwargs or {}
        if func is F.batch_norm and kwargs["training"]:
            return self.batch_norm(args[0], kwargs["weight"], kwargs["bias"], kwargs["eps"])
        if func is norm_then_pool:
            return self.norm_then_pool(*args)
        if func is F.layer_norm or func is F.instance_norm:
            # Under vmap, PyTorch gets the second derivative of their fused scaling wrong.
            plain = func(*args, **kwargs | {"weight": None, "bias": None})
            axis = 1 if func is F.instance_norm else -1
            return _affine(plain.movedim(axis, -1), kwargs["weight"], kwargs["bias"]).movedim(
                -1, axis
            )
        if func is torch._weight_norm:  # likewise, with or without vmap
            direction, length, axis = args
            return direction * (length / torch.norm_except_dim(direction, 2, axis))
        return func(*args, **kwargs)

    def batch_norm(
        self, x: Tensor, weight: Tensor | None, bias: Tensor | None, eps: float
    ) -> Tensor:
        x = x.movedim(1, -1)  # N × … × channels
        moments, centred = _measure(x) if self.given is None else (self._next_given(), None)
        centred = x + moments.minus_mean if centred is None else centred
        return self._scale(centred, moments, weight, bias, eps)

    def norm_then_pool(self, x: Tensor, weight: Tensor, bias: Tensor, eps: float) -> Tensor:
        """Measures all of `x`, and normalises only what pooling keeps."""
        if self.given is None and x.numel() >= NUMBERS_WORTH_FUSING.get(x.device.type, math.inf):
            mean, variance, kept, _ = MeasureAndPool.apply(x.movedim(1, -1))
            moments = Moments(-mean, variance)
        else:
            moments = _measure(x.movedim(1, -1))[0] if self.given is None else self._next_given()
            kept = F.max_pool2d(x, 2).movedim(1, -1)
        return self._scale(kept + moments.minus_mean, moments, weight, bias, eps)

    def _next_given(self) -> Moments:
        assert self.given is not None
        if len(self.moments) >= len(self.given):
            raise ValueError(
                "The model calls batch norm more often on the queries than on the support set, "
                "so the support set's statistics cannot serve. Use transductive=True."
            )
        return self.given[len(self.moments)]

    def _scale(
        self, centred: Tensor, by: Moments, weight: Tensor | None, bias: Tensor | None, eps: float
    ) -> Tensor:
        self.moments.append(by)
        scale = _affine((by.variance + eps).rsqrt(), weight, None)
        return _affine(centred, scale, bias).movedim(-1, 1)


def _measure(x: Tensor) -> tuple[Moments, Tensor]:
    """The moments over all axes but the last, and `x` less its mean."""
    axes, count = tuple(range(x.ndim - 1)), math.prod(x.shape[:-1])
    if count < 2:
        raise ValueError("Batch norm needs at least two examples to measure a spread.")
    minus_mean = x.sum(axes) / -count
    centred = x + minus_mean
    return Moments(minus_mean, (centred * centred).sum(axes) / count), centred


def _affine(x: Tensor, weight: Tensor | None, bias: Tensor | None) -> Tensor:
    scaled = x if weight is None else x * weight
    return scaled if bias is None else scaled + bias
