"""Checks for chapter 2, MAML from scratch."""

import torch
from torch import Tensor

from metacourse.course.exercise import Answer, checker, expect, require


@checker("meta-gradient")
def check_meta_gradient(meta_gradient: Answer) -> None:
    def support_loss(theta: Tensor) -> Tensor:
        return (theta - 1) ** 2

    def query_loss(theta: Tensor) -> Tensor:
        return 1.5 * (theta - 2) ** 2

    # From θ = 3 a step of 0.1 reaches 2.6, where the query slope is 1.8; dθ'/dθ is 0.8.
    result = meta_gradient(torch.tensor(3.0, requires_grad=True), support_loss, query_loss, 0.1)
    require(not isinstance(result, tuple), "`torch.autograd.grad` returns a tuple: unpack it.")
    mistakes = {
        "That is the first-order gradient: autograd still sees the slope as a constant.": 1.8,
        "The inner step goes uphill.": 4.2 * 1.2,
        "The outer loss must be the query loss, not the support loss again.": 3.2 * 0.8,
        "Score the adapted weight, not θ itself.": 3.0,
    }
    expect(result, 1.8 * 0.8, mistakes)


@checker("resting-point")
def check_resting_point(resting_point: Answer) -> None:
    curvatures, centres = torch.tensor([1.0, 3.0, 5.0]), torch.tensor([-2.0, 1.0, 3.0])

    def mean_by(weights: Tensor) -> Tensor:
        return (weights * centres).sum() / weights.sum()

    for steps in (3, 4):  # at 2, forgetting the steps would look like first-order MAML
        left = (1 - 0.1 * curvatures) ** steps
        mistakes = {
            "That is where first-order MAML rests. MAML has q twice.": mean_by(curvatures * left),
            "That is joint training: the inner steps are missing.": mean_by(curvatures),
            "Each inner step shrinks the distance again: raise to the power `steps`.": mean_by(
                curvatures * (1 - 0.1 * curvatures) ** 2
            ),
            "Divide by the sum of the weights.": (curvatures * left**2 * centres).sum(),
        }
        result = resting_point(curvatures, centres, 0.1, steps)
        expect(result, mean_by(curvatures * left**2), mistakes)


@checker("reptile-update")
def check_reptile_update(reptile_update: Answer) -> None:
    theta = torch.tensor([1.0, -1.0])
    adapted = torch.tensor([[2.0, 0.0], [4.0, -1.0], [3.0, 7.0]])
    pull = torch.tensor([2.0, 3.0])
    mistakes = {
        "That moves θ away from the adapted weights.": theta - 0.25 * pull,
        "Average over the tasks; do not add them up.": theta + 0.75 * pull,
        "Go only the fraction `outer_lr` of the way.": theta + pull,
        "Average over tasks only, which is axis 0.": theta + 0.25 * pull.mean(),
    }
    expect(reptile_update(theta.clone(), adapted, 0.25), theta + 0.25 * pull, mistakes)
