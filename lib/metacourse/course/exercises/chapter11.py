"""Checks for chapter 11, TAML in 2D navigation."""

import torch
from torch import Tensor

from metacourse.course.exercise import Answer, checker, expect, guarded, require, require_gradient
from metacourse.inequality import theil
from metacourse.rl import GaussianPolicy, TaskFamily, roll_out


@checker("losses-from-rewards")
def check_losses_from_rewards(losses_from_rewards: Answer) -> None:
    rewards = torch.tensor([[[1.0, 2], [3, 1], [0, 2]], [[-4, 0], [-1, -1], [1, -1]]])
    returns = rewards.sum(-1).mean(-1)
    mistakes = {
        "Minus a return can be negative. Measure from the best return.": -returns,
        "An absolute value makes a large gain look like a large loss.": returns.abs(),
        "Measure from the declared bound: the batch's best task changes at every step.": (
            returns.max() - returns
        ),
        "A return is the sum over a rollout's steps, not their mean.": 6 - rewards.mean((1, 2)),
        "Average over a task's rollouts.": 6 - rewards.sum((1, 2)),
        "The sign is reversed: a better task has a smaller loss.": returns - 6,
    }
    expect(losses_from_rewards(rewards, 6.0), 6 - returns, mistakes)


@checker("index-surrogate")
def check_index_surrogate(index_surrogate: Answer) -> None:
    costs = torch.rand(3, 50) * torch.tensor([[1.0], [3.0], [8.0]])
    log_p = torch.randn(3, 50, requires_grad=True)
    result = index_surrogate(costs, log_p)
    require_gradient(result, "Autograd still finds no path to the policy. Only `log_p` has one.")
    require(result.ndim == 0, "Return one number.")
    (found,) = torch.autograd.grad(result, log_p)

    weights, surplus = torch.func.grad(theil)(costs.mean(1))[:, None], costs - costs.mean(1, True)

    def shape(gradient: Tensor) -> Tensor:
        return 1000 * gradient  # large enough for the tolerance

    right = weights * surplus / 50
    mistakes = {
        "These are costs, not rewards: the sign is reversed.": -right,
        "Weigh each task by wᵢ = ∂I/∂ℓᵢ.": surplus / 50,
        "Average over each task's tries.": 50 * right,
        "Sum over the tasks: wᵢ already holds the 1/M.": right / 3,
        "Do not standardise: that erases the size of each task's slope.": (
            right / costs.std(1, keepdim=True)
        ),
    }
    # With no baseline, or with one that leaves each try out, the estimate is as sound.
    for sound in (weights * costs / 50, right * 50 / 49):
        if torch.allclose(found, sound, rtol=1e-3, atol=1e-7):
            return
    expect(shape(found), shape(right), {k: shape(v) for k, v in mistakes.items()}, 1e-3)


@checker("windy-family")
def check_windy_family(windy_family: Answer) -> None:
    family = windy_family()
    require(isinstance(family, TaskFamily), "Return an object of your mc.rl.TaskFamily class.")
    sizes = [getattr(family, size, None) for size in ("observations", "actions", "horizon")]
    require(sizes == [2, 2, 30], "Set observations and actions to 2, and horizon to 30.")
    require(family.best_return == 0, "An index needs best_return. What is the most one can earn?")
    winds = guarded(family.sample)(2000)
    require(winds.shape[1] == 2, "A wind has two numbers.")
    ends = torch.stack(winds.aminmax(dim=0))
    wanted = torch.tensor([[-0.5], [0.5]]).expand(2, 2)
    require(torch.allclose(ends, wanted, atol=0.02), "Each number of a wind is in [−0.5, 0.5].")

    batch = guarded(roll_out)(GaussianPolicy(hidden=()), family, winds[:3], 4)
    require(batch.running.all(), "No rollout ends early.")
    require(not batch.observations[:, :, 0].any(), "Every rollout starts at the origin.")
    here, there = batch.observations[:, :, :-1], batch.observations[:, :, 1:]
    push, wind = batch.actions[:, :, :-1], winds[:3, None, None]
    mistakes = {
        "The wind is missing.": 0.1 * push.clamp(-1, 1),
        "Clip the action to [−1, 1].": 0.1 * (push + wind),
        "Clip the action, and then add the wind.": 0.1 * (push + wind).clamp(-1, 1),
        "The wind is scaled by 0.1 too.": 0.1 * push.clamp(-1, 1) + wind,
    }
    expect(there - here, 0.1 * (push.clamp(-1, 1) + wind), mistakes)
    mistakes = {
        "A reward is minus the distance.": there.norm(dim=-1),
        "Measure the distance after the move.": -here.norm(dim=-1),
    }
    expect(batch.rewards[..., :-1], -there.norm(dim=-1), mistakes)
