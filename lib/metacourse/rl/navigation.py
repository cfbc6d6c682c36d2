"""2D navigation, as in the code of MAML (Finn, Abbeel and Levine 2017)."""

import torch
from torch import Tensor

from metacourse.checks import positive, share
from metacourse.rl.families import TaskFamily

SPEED = 0.1  # the longest move along each axis
NEAR = 0.01  # a rollout ends this close to the goal on both axes


class Navigation(TaskFamily):
    """From the origin, reach a hidden goal in [−0.5, 0.5]². Each step costs the distance left.

    Args:
        crowding: This share of the goals lies in the corner [0.25, 0.5]², and the rest anywhere.
    """

    observations = 2
    actions = 2
    best_return = 0.0

    def __init__(self, crowding: float = 0.0, horizon: int = 100) -> None:
        self.crowding = share("crowding", crowding)
        self.horizon = positive("horizon", horizon)

    @property
    def name(self) -> str:
        goals = f"{self.crowding:.0%} of goals in one corner" if self.crowding else "uniform goals"
        return f"2D navigation, {goals}" if type(self) is Navigation else super().name

    def draw(self, count: int) -> Tensor:
        places, chance = torch.rand(count, 3, dtype=torch.float32).split([2, 1], dim=1)
        return torch.where(chance < self.crowding, 0.25 + places / 4, places - 0.5)

    def start(self, tasks: Tensor) -> Tensor:
        return torch.zeros_like(tasks)

    def step(self, tasks: Tensor, states: Tensor, actions: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        states = states.add(actions.clamp(-1, 1), alpha=SPEED)
        across, up = (states - tasks).abs().unbind(-1)
        return states, -across.hypot(up), across.maximum(up) < NEAR
