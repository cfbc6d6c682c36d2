"""2D navigation, one rollout at a time, for any library that speaks Gymnasium."""

from typing import Any

import gymnasium
import numpy as np
import torch
from numpy.typing import ArrayLike

from metacourse.rl.navigation import Navigation

ENVIRONMENT = "metacourse/Navigation-v0"
_FAR = np.finfo(np.float32).max  # there are no walls


class NavigationEnv(gymnasium.Env[np.ndarray, np.ndarray]):
    """Each reset draws a new goal, unless `goal` is given here or in that reset's `options`."""

    def __init__(self, goal: ArrayLike | None = None, crowding: float = 0.0) -> None:
        self.family = Navigation(crowding)
        self.observation_space = gymnasium.spaces.Box(-_FAR, _FAR, (2,), np.float32)
        self.action_space = gymnasium.spaces.Box(-1, 1, (2,), np.float32)
        self._fixed_goal = None if goal is None else _pair("goal", goal)

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[np.ndarray, dict[str, Any]]:
        super().reset(seed=seed)
        if unknown := set(options or ()) - {"goal"}:
            raise ValueError(f'The only option is "goal", not {unknown.pop()!r}.')
        goal = _pair("goal", options["goal"]) if options else self._fixed_goal
        drawn = int(self.np_random.integers(2**63))
        self._goal = self.family.sample(1, drawn)[0] if goal is None else goal
        self._state = self.family.start(self._goal)
        return self._state.numpy().copy(), self._info()

    def step(self, action: np.ndarray) -> tuple[np.ndarray, float, bool, bool, dict[str, Any]]:
        move = _pair("action", action)
        self._state, reward, arrived = self.family.step(self._goal, self._state, move)
        return self._state.numpy().copy(), float(reward), bool(arrived), False, self._info()

    def _info(self) -> dict[str, Any]:
        return {"goal": self._goal.numpy().copy()}


def _pair(name: str, value: ArrayLike) -> torch.Tensor:
    pair = np.asarray(value, dtype=np.float32).copy()
    if pair.shape != (2,) or not np.isfinite(pair).all():
        raise ValueError(f"{name} must be two finite numbers, not {value!r}.")
    return torch.from_numpy(pair)


# Gymnasium's own wrapper enforces the horizon.
gymnasium.register(ENVIRONMENT, f"{__name__}:NavigationEnv", max_episode_steps=Navigation().horizon)
