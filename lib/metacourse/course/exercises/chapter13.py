"""Checks for chapter 13, the controller."""

import torch

from metacourse.course.exercise import Answer, checker, expect, require, require_gradient


@checker("reinforce-loss")
def check_reinforce_loss(reinforce_loss: Answer) -> None:
    logits, choices = torch.randn(3, 5, requires_grad=True), torch.tensor([4, 0, 2])
    result = reinforce_loss(logits, choices, 0.9, 0.4)
    require_gradient(result)
    require(result.ndim == 0, "Return one number.")
    taken = torch.nn.functional.one_hot(choices, 5)
    slope = taken - logits.detach().softmax(1)  # of the sum of ln π
    mistakes = {
        "A loss is lowered, so a good reward needs a minus sign.": 0.5 * slope,
        "Subtract the baseline from the reward.": -0.9 * slope,
        "A logit is not yet a log-probability: use log_softmax.": -0.5 * taken,
        "The choices' probabilities multiply, so their logarithms add up.": -0.5 * slope / 3,
    }
    expect(torch.autograd.grad(result, logits)[0], -0.5 * slope, mistakes)


@checker("exploring-weight")
def check_exploring_weight(exploring_weight: Answer) -> None:
    p = torch.tensor([0.7, 0.2, 0.06, 0.04])
    mixture = 0.7 * p + 0.3 / 4
    mistakes = {
        "That is upside down: an option that the lot favours must count for less.": mixture / p,
        "`p_explore` is the chance of the lot, not of the policy.": p / (0.3 * p + 0.7 / 4),
        "The lot shares its chance among all the options.": p / (0.7 * p + 0.3),
    }
    expect(exploring_weight(p, 0.3), p / mixture, mistakes)


@checker("size-front")
def check_size_front(size_front: Answer) -> None:
    models = [(400, 0.8), (100, 0.6), (900, 0.75), (200, 0.5), (300, 0.55), (100, 0.4), (500, 0.8)]
    mistakes = {
        "Of two models of one size, only the better belongs.": [(100, 0.4), (100, 0.6), (400, 0.8)],
        "A larger model must be better, not just as good.": [(100, 0.6), (400, 0.8), (500, 0.8)],
    }
    expect(size_front(models), [(100, 0.6), (400, 0.8)], mistakes)
