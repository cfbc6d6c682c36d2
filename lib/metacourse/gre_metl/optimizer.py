"""Descent on a scaled loss surface: the update of the paper's Algorithms 1 and 2."""

import math
from collections.abc import Callable, Mapping

import torch
from torch import Tensor, nn

from metacourse.checks import non_negative, one_of
from metacourse.models.groups import Grouping, parameter_groups

Transform = Callable[[Tensor], Tensor]


class ScaledOptimizer:
    """Lowers φ(L), with a positive scale λ for each group of the model's parameters.

    Args:
        optimizer: "adam" or "sgd".
        scaling: λ multiplies the "step", or as the paper has it the "gradient". Under SGD the two
            are the same. Adam divides by the gradient's size, which cancels a constant scale.
        transform: φ, any increasing function of the loss (Algorithm 1).
        groups: See `parameter_groups`.
    """

    def __init__(
        self,
        model: nn.Module,
        lr: float = 0.01,
        optimizer: str = "adam",
        scaling: str = "step",
        transform: Transform | None = None,
        groups: Grouping | None = None,
    ) -> None:
        self.groups = parameter_groups(model, groups)
        if not self.groups:
            raise ValueError(f"This {type(model).__name__} has no trainable parameters.")
        self.lr, self.transform = non_negative("lr", lr), transform
        self.scaling = one_of("scaling", scaling, "step", "gradient")
        kinds = {"adam": torch.optim.Adam, "sgd": torch.optim.SGD}
        kind = kinds[one_of("optimizer", optimizer, *kinds)]
        self._inner = kind([{"params": own} for own in self.groups.values()], lr, fused=True)

    def step(self, loss: Tensor, scales: Mapping[str, float] | None = None) -> None:
        """θᵢ ← θᵢ − α λᵢ ∇ᵢφ(L), or Adam's version of it. A group that is not named has λ = 1."""
        scales = checked_scales(scales or {}, list(self.groups))
        for weights in self.groups.values():
            for weight in weights:
                weight.grad = None
        loss.backward(None if self.transform is None else _slope(self.transform, loss))
        for group, scale in zip(self._inner.param_groups, scales.values(), strict=True):
            group["lr"] = self.lr * (scale if self.scaling == "step" else 1)
            for weight in group["params"] if self.scaling == "gradient" else ():
                if weight.grad is not None:
                    weight.grad *= scale
        self._inner.step()


def checked_scales(scales: Mapping[str, float], groups: list[str]) -> dict[str, float]:
    for name, scale in scales.items():
        one_of("a scale's group", name, *groups)
        if not 0 < scale < math.inf:
            raise ValueError(f"A scale is a positive number, but that of {name!r} is {scale}.")
    return {name: scales.get(name, 1.0) for name in groups}


def _slope(transform: Transform, loss: Tensor) -> Tensor:
    """φ'(L), which is all that the chain rule leaves of a transform."""
    level = loss.detach().requires_grad_()
    value = transform(level)
    if not isinstance(value, Tensor) or not value.requires_grad:
        raise ValueError("transform must use PyTorch's operations, such as torch.log1p.")
    (slope,) = torch.autograd.grad(value, level)
    if slope < 0:
        raise ValueError(
            f"transform must be increasing, but at a loss of {loss:.3g} its slope is {slope:.3g}."
        )
    return slope
