"""Noticing a policy that has learned to do badly before it adapts."""

import numpy as np
import torch

from metacourse.intervals import half_width
from metacourse.models import GaussianPolicy
from metacourse.rl.rollouts import roll_out
from metacourse.rl.run import Run

RECENT_STEPS, TASKS = 10, 400


class FleeingWarning(UserWarning):
    """Before adapting, the trained policy does worse than random actions."""


def fleeing(run: Run) -> str | None:
    """What to tell the user, if a run's last returns before adaptation are clearly too low."""
    policy, family, initial_returns = run.learner, run.tasks, run.history.initial_return
    recent = initial_returns[-RECENT_STEPS:]
    if len(initial_returns) < 2 * RECENT_STEPS or not policy.inner_steps:
        return None  # it may not have left its random start yet
    with torch.random.fork_rng([]):
        blind = GaussianPolicy(family.observations, family.actions, ()).to(policy.log_std)
    count = run.plan.tasks_per_step  # a family may have no more to give at once
    tasks = torch.cat([family.sample(count, seed) for seed in range(0, TASKS, count)])
    chance = roll_out(blind, family, tasks, 2, weights=0 * blind.weights()).returns.cpu().numpy()
    if np.median(recent) >= chance.mean() - half_width(chance):
        return None
    return (
        f"Before adapting, this policy's return is {np.median(recent):.3g}, and random actions "
        f"earn {chance.mean():.3g}. It may be fleeing from every task, which makes their losses "
        "equal. Lower the regularizer's weight, or inner_lr."
    )
