"""How much better than expected each action turned out."""

import torch
from torch import Tensor

from metacourse.rl.rollouts import Rollouts

RIDGE = 1e-8  # on features of length 1
STEPS_A_FEATURE = 4  # with fewer, a fit to the states would explain away the actions too


def rewards_to_go(rewards: Tensor, discount: float = 1.0) -> Tensor:
    """At each step of the last axis, the discounted sum of the rewards from there on."""
    sums, reach = rewards.clone(), 1
    while reach < sums.shape[-1]:  # each round doubles how far ahead the sums see
        sums[..., :-reach] += discount**reach * sums[..., reach:]
        reach *= 2
    return sums


def linear_baseline(rollouts: Rollouts, targets: Tensor, leave_one_out: bool = False) -> Tensor:
    """Each task's least-squares fit of `targets` to s, s², t, t², t³ and 1 (Duan and others, 2016).

    With `leave_one_out`, a rollout's baseline is fitted to the others, and so ignores its actions.
    """
    seen, running = rollouts.observations.double(), rollouts.running[..., None]
    steps = running.sum((1, 2), keepdim=True)
    seen = seen * (steps >= STEPS_A_FEATURE * (2 * seen.shape[-1] + 4))
    time = torch.arange(seen.shape[2], dtype=seen.dtype, device=seen.device)
    powers = torch.stack([time**power for power in range(4)], -1).expand(*seen.shape[:2], -1, -1)
    y = targets[..., None].double()
    level = (y * running).sum((1, 2), keepdim=True) / steps  # which the ridge must not shrink
    x = torch.cat([seen, seen.square(), powers, y - level], -1).mul_(running)
    parts = x if leave_one_out else x.flatten(1, 2)[:, None]
    each = parts.mT @ parts  # tasks × parts × (features + 1)²
    total = each.sum(1, keepdim=True)
    lengths = total.diagonal(dim1=-2, dim2=-1)[..., :-1, None].sqrt().clamp(min=1e-30)
    products = (total - each if leave_one_out else total)[..., :-1, :] / lengths
    gram = products[..., :-1] / lengths.mT
    gram.diagonal(dim1=-2, dim2=-1).add_(RIDGE)
    coefficients = torch.linalg.solve_ex(gram, products[..., -1:]).result / lengths
    fit = x[..., :-1] @ coefficients + level
    if leave_one_out:  # a rollout that outlasts or outruns the others would be extrapolated to
        fit = fit.clamp(-_largest_of_others(-y, running), _largest_of_others(y, running))
    return (fit * running)[..., 0].to(targets.dtype)


def _largest_of_others(values: Tensor, running: Tensor) -> Tensor:
    own = values.where(running > 0, -torch.inf).amax(2, keepdim=True)
    first, second = own.topk(2, dim=1).values.split(1, dim=1)
    return torch.where(own == first, second, first)


def advantages(rollouts: Rollouts, discount: float = 0.99) -> Tensor:
    """Rewards to go minus the baseline, standardised within each task."""
    to_go = rewards_to_go(rollouts.rewards, discount)
    # The baseline has a constant term, so these have mean 0 already.
    surplus = to_go - linear_baseline(rollouts, to_go)
    spread = (rollouts.shares * surplus.square()).sum((1, 2), keepdim=True).sqrt()
    # Where every action does equally well, what is left is rounding, and must not be blown up.
    rounding = 8 * torch.finfo(to_go.dtype).eps * to_go.abs().amax((1, 2), keepdim=True)
    return torch.where(spread <= rounding, 0, surplus / spread)
