"""One step of trust region policy optimisation (Schulman and others, 2015), on a flat vector."""

from collections.abc import Callable

import torch
from torch import Tensor

Product = Callable[[Tensor], Tensor]  # a matrix, known only by what it does to a vector

DAMPING = 1e-5
SHRINK, MOST_TRIES = 0.8, 15


def conjugate_gradient(product: Product, b: Tensor, iterations: int = 10) -> Tensor:
    """About A⁻¹b, for a symmetric, positive definite A."""
    x, residual, direction = torch.zeros_like(b), b, b
    size = residual @ residual
    solved = size * torch.finfo(b.dtype).eps ** 2
    for _ in range(iterations):
        image = product(direction)
        curvature = direction @ image
        # `where`, not `if`, so that a GPU need not be waited for.
        going = (size > solved) & (curvature > 0)
        length = torch.where(going, size / curvature, 0)
        x, residual = x + length * direction, residual - length * image
        size, before = residual @ residual, size
        direction = torch.where(going, residual + size / before * direction, 0)
    return x


def natural_step(gradient: Tensor, fisher: Product, max_kl: float, iterations: int = 10) -> Tensor:
    """The step along −F⁻¹g whose KL divergence, to second order, is `max_kl`."""
    direction = conjugate_gradient(lambda v: fisher(v) + DAMPING * v, gradient, iterations)
    curvature = direction @ gradient  # for any iterate of conjugate gradient, xᵀFx = xᵀg
    return torch.where(curvature > 0, -(2 * max_kl / curvature).sqrt() * direction, 0)


def line_search(
    trial: Callable[[Tensor], tuple[Tensor, Tensor]], theta: Tensor, step: Tensor, max_kl: float
) -> tuple[Tensor, float]:
    """Shrink `step` until it lowers the objective within the KL limit, or else stay at θ.

    `trial(weights)` gives the change in the objective, and the KL divergence from θ's policy.
    Returns the new weights and that divergence.
    """
    for tries in range(MOST_TRIES):
        weights = theta + SHRINK**tries * step
        change, kl = map(float, trial(weights))
        if change < 0 and kl <= max_kl:
            return weights, kl
    return theta, 0.0
