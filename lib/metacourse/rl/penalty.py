"""An inequality index of sampled returns, in a form that has a gradient."""

import torch
from torch import Tensor

from metacourse.regularizers import Inequality
from metacourse.rl.advantages import linear_baseline, rewards_to_go
from metacourse.rl.families import TaskFamily
from metacourse.rl.rollouts import Rollouts
from metacourse.training.objective import value_and_slopes


def task_losses(rollouts: Rollouts, family: TaskFamily) -> Tensor:
    """ℓᵢ: how far each task's mean return falls short of the family's `best_return`."""
    if family.best_return is None:
        raise ValueError(
            "An inequality index needs losses that are not negative. Give "
            f"{type(family).__name__} a best_return that no rollout can exceed."
        )
    returns = rollouts.rewards.double().sum(-1)
    rounding = torch.finfo(rollouts.rewards.dtype).eps * rollouts.rewards.abs().sum(-1)
    if (returns - rounding > family.best_return).any():
        raise ValueError(
            f"A rollout's return is {returns.max():g}, but {type(family).__name__} declares "
            f"best_return = {family.best_return:g}. Raise that bound."
        )
    return (family.best_return - returns.mean(-1)).clamp(min=0).to(rollouts.rewards.dtype)


class Penalty:
    """A stand-in for I(ℓ₁, …, ℓ_M) near θ.

    Returns are sampled, so autograd finds no path from θ to the index. The chain rule gives one:
    ∇I = Σᵢ wᵢ ∇ℓᵢ with wᵢ = ∂I/∂ℓᵢ, and ∇ℓᵢ is minus task i's policy gradient.
    """

    def __init__(self, regularizer: Inequality, rollouts: Rollouts, family: TaskFamily) -> None:
        self.weight, self.losses = regularizer.weight, task_losses(rollouts, family)
        self.index, slopes = value_and_slopes(regularizer, self.losses)
        # Neither discounted nor standardised: either would make this the slope of something else.
        to_go = rewards_to_go(rollouts.rewards)
        surplus = to_go - linear_baseline(rollouts, to_go, leave_one_out=True)
        self._costs = -slopes[:, None, None] * surplus / surplus.shape[1]

    def change(self, log_ratios: Tensor) -> Tensor:
        """Of λI, if each action of the rollouts became exp(`log_ratios`) times as likely."""
        return self.weight * (self._costs * log_ratios.expm1()).sum()
