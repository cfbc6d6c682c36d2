"""Batch norm within one task: statistics come from a batch of that task, never from a history."""

import math
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import torch.nn.functional as F
from torch import Tensor
from torch.overrides import TorchFunctionMode


class Moments(NamedTuple):
    """What one batch-norm layer measured on one batch, per channel."""

    minus_mean: Tensor  # adding has a cheaper derivative than subtracting
    variance: Tensor


class TaskNorm(TorchFunctionMode):
    """Within this context every batch-norm layer, stock ones too, is `normalise` below.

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
        return (self.normalise if func is F.batch_norm else func)(*args, **(kwargs or {}))

    def normalise(
        self, x: Tensor, *_: Any, weight: Tensor | None, bias: Tensor | None, eps: float, **__: Any
    ) -> Tensor:
        x = x.movedim(1, -1)  # N × … × channels
        if self.given is None:
            axes, count = tuple(range(x.ndim - 1)), math.prod(x.shape[:-1])
            if count < 2:
                raise ValueError("Batch norm needs at least two examples to measure a spread.")
            minus_mean = x.sum(axes) / -count
            centred = x + minus_mean
            moments = Moments(minus_mean, (centred * centred).sum(axes) / count)
        elif len(self.moments) < len(self.given):
            moments = self.given[len(self.moments)]
            centred = x + moments.minus_mean
        else:
            raise ValueError(
                "The model calls batch norm more often on the queries than on the support set, "
                "so the support set's statistics cannot serve. Use transductive=True."
            )
        self.moments.append(moments)
        scale = (moments.variance + eps).rsqrt()
        scaled = centred * (scale if weight is None else scale * weight)
        return (scaled if bias is None else scaled + bias).movedim(-1, 1)
