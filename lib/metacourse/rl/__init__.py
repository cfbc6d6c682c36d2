"""Reinforcement learning: MAML-TRPO, and TAML on top of it. See docs/reinforcement.md."""

from metacourse.models import GaussianPolicy
from metacourse.rl.adaptation import Stage, adapt
from metacourse.rl.advantages import advantages, linear_baseline, rewards_to_go
from metacourse.rl.environment import NavigationEnv
from metacourse.rl.evaluation import evaluate
from metacourse.rl.families import TaskFamily
from metacourse.rl.fleeing import FleeingWarning
from metacourse.rl.history import PolicyHistory
from metacourse.rl.loop import meta_train
from metacourse.rl.navigation import Navigation
from metacourse.rl.rollouts import Rollouts, roll_out
from metacourse.rl.trpo import conjugate_gradient

__all__ = [
    "FleeingWarning",
    "GaussianPolicy",
    "Navigation",
    "NavigationEnv",
    "PolicyHistory",
    "Rollouts",
    "Stage",
    "TaskFamily",
    "adapt",
    "advantages",
    "conjugate_gradient",
    "evaluate",
    "linear_baseline",
    "meta_train",
    "rewards_to_go",
    "roll_out",
]
