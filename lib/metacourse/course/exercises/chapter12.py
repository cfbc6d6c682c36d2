"""Checks for chapter 12, scaling the loss surface."""

import torch

from metacourse.course.exercise import Answer, checker, expect


@checker("transformed-gradient")
def check_transformed_gradient(transformed_gradient: Answer) -> None:
    loss, gradient = torch.tensor(3.0), torch.tensor([2.0, -8.0])
    mistakes = {
        "The chain rule wants the slope of φ, not its value.": loss.log1p() * gradient,
        "That is the slope of ln L. Ours is ln(1 + L).": gradient / 3,
        "φ is a function of the loss, not of the gradient.": gradient / (1 + gradient),
    }
    expect(transformed_gradient(loss, gradient), gradient / 4, mistakes)


@checker("round-scales")
def check_round_scales(round_scales: Answer) -> None:
    curvatures = torch.tensor([0.25, 4.0, 16.0])
    mistakes = {
        "A steep direction needs a short step, not a long one.": curvatures / 0.1,
        "The root belongs to the coordinates. The scale itself has none.": curvatures.rsqrt() / 0.1,
        "The step is the rate times the scale, so the rate takes part.": 1 / curvatures,
    }
    expect(round_scales(curvatures, 0.1), 1 / (0.1 * curvatures), mistakes)


@checker("adam-first-step")
def check_adam_first_step(adam_first_step: Answer) -> None:
    gradient, weights = torch.tensor([30.0, -0.02, 1.0]), torch.zeros(3)
    weights.grad = gradient.clone()
    torch.optim.Adam([weights], lr=0.1).step()
    mistakes = {
        "That step goes uphill.": -weights,
        "Divide by the root of the second moment.": -0.1 / gradient,
        "Each weight is divided by its own size, not by the whole gradient's.": (
            -0.1 * gradient / gradient.norm()
        ),
    }
    expect(adam_first_step(gradient, 0.1), weights, mistakes)
