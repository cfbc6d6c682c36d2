"""Checks for chapter 10, from policy gradient to MAML-TRPO."""

import torch
from torch.distributions import Normal

from metacourse.course.exercise import Answer, checker, expect, expect_gradient
from metacourse.rl import rewards_to_go


@checker("rewards-to-go")
def check_rewards_to_go(to_go: Answer) -> None:
    rewards = torch.tensor([[[-1.0, -2.0, -4.0, -8.0], [-3.0, 0.0, -1.0, -5.0]]])
    right, weights = rewards_to_go(rewards, 0.5), 0.5 ** torch.arange(4)
    mistakes = {
        "Discount the later rewards.": rewards_to_go(rewards),
        "Count the discount from each step, not from the start of the rollout.": right * weights,
        "A step's own reward is part of what follows its action.": right - rewards,
        "Those are the rewards so far. Work backwards from the end.": (
            rewards_to_go(rewards.flip(-1), 0.5).flip(-1)
        ),
        "Each sum needs the whole sum that follows it, not just the next reward.": (
            rewards + 0.5 * torch.nn.functional.pad(rewards[..., 1:], (0, 1))
        ),
    }
    given = rewards.clone()
    expect(to_go(given, 0.5), right, mistakes)
    expect(given, rewards, {"That overwrote the rewards. Work on a copy.": right})


@checker("policy-gradient-loss")
def check_policy_gradient_loss(loss: Answer) -> None:
    mean = torch.randn(2, 3, 4, 2, requires_grad=True)
    acting, actions = Normal(mean, 0.7), torch.randn(2, 3, 4, 2)
    running = (torch.arange(4) < torch.tensor([[4, 2, 1], [3, 4, 4]])[..., None]).float()
    advantages = torch.randn(2, 3, 4) * running
    terms = advantages * acting.log_prob(actions).sum(-1)
    right = -terms.sum((1, 2)) / running.sum((1, 2))
    mistakes = {
        "That rises with the return. A loss must fall.": -right,
        "An action's log-probability is the sum over its coordinates, not the mean.": right / 2,
        "Divide by the number of steps that were really taken.": -terms.mean((1, 2)),
        "Divide by each task's own number of steps.": -terms.sum((1, 2)) / running.sum(),
        "Return one loss for each task.": -terms.sum() / running.sum(),
    }
    result = loss(acting, actions, advantages, running)
    expect(result, right, mistakes)
    expect_gradient(result, right, [mean], "The gradient must pass through the log-probability.")


@checker("natural-step")
def check_natural_step(natural_step: Answer) -> None:
    gradient, fisher = torch.tensor([1.0, -2.0]), torch.tensor([[4.0, 1.0], [1.0, 2.0]])

    def to_the_limit(direction: torch.Tensor) -> torch.Tensor:
        return -direction * (2 * 0.01 / (direction @ fisher @ direction)).sqrt()

    natural = torch.linalg.solve(fisher, gradient)
    right = to_the_limit(natural)
    mistakes = {
        "That step goes uphill.": -right,
        "The divergence is half of dᵀFd, so the step may be √2 times as long.": right / 2**0.5,
        "That has the right length, but follows the plain gradient.": to_the_limit(gradient),
        "Solve Fx = g. Do not multiply g by F.": to_the_limit(fisher @ gradient),
        "The direction is right. Now scale it to the limit.": -natural,
    }
    expect(natural_step(gradient, fisher, 0.01), right, mistakes)
