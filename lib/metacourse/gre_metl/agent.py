"""Who picks a trial's actions, and learns from its rewards."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from torch import Tensor

from metacourse.checks import non_negative, one_of, share
from metacourse.gre_metl.controller import Controller, Decision
from metacourse.gre_metl.space import listed
from metacourse.tasks.sampling import generator
from metacourse.training.adam import adam_tensors, restore_adam
from metacourse.training.isolation import seeded

SLOTS = 64
RATE = 0.003  # at 0.01 the policy settles on its first lucky actions
MOST_WEIGHT = 10
WINDOW, FEWEST, MOST_ADVANTAGE = 20, 3, 3


@dataclass
class Strategy:
    """How actions are picked and rewarded. docs/gre-metl.md explains the settings."""

    strategy: str = "controller"
    explore: float = 0.1
    scales: Sequence[float] = (0.1, 0.3, 1.0, 3.0, 10.0)
    shared: bool = False
    constant: bool = False
    observe: bool = True
    updates: str = "epoch"
    size_penalty: float = 0.0

    def __post_init__(self) -> None:
        one_of("strategy", self.strategy, "controller", "random", "shuffled")
        one_of("updates", self.updates, "epoch", "terminal")
        for name in ("shared", "constant", "observe"):
            one_of(name, getattr(self, name), True, False)
        self.explore = share("explore", self.explore)
        self.size_penalty = non_negative("size_penalty", self.size_penalty)
        self.scales = [non_negative("a scale", scale) for scale in listed("scales", self.scales)]
        if not min(self.scales):
            raise ValueError(f"scales must list positive numbers, not {self.scales}.")


def advantage(reward: float, earlier: Sequence[float]) -> float:
    """In standard deviations of the last rewards of its kind. A run that diverged is the worst."""
    if not math.isfinite(reward):
        return -MOST_ADVANTAGE
    recent = [value for value in earlier if math.isfinite(value)][-WINDOW:]
    if len(recent) < FEWEST:
        return 0.0
    surprise = (reward - np.mean(recent)) / (np.std(recent) + 1e-3)
    return float(np.clip(surprise, -MOST_ADVANTAGE, MOST_ADVANTAGE))


def importance(probability: float, uniform: float, explore: float) -> float:
    """π over the mixture that really picked the actions. Without it, exploring biases REINFORCE."""
    return min(MOST_WEIGHT, probability / ((1 - explore) * probability + explore * uniform))


class Agent:
    def __init__(self, plan: Strategy, options: int, seed: int) -> None:
        self.plan, self.seed = plan, seed
        with seeded((seed, 1), torch.device("cpu")):
            self.controller = Controller(SLOTS, options)
        self.optimizer = torch.optim.Adam(self.controller.parameters(), RATE, fused=True)
        self.slots: list[str] = []

    def begin(self, trial: int) -> None:
        self._rng = generator((self.seed, trial), "actions")
        self._explore = 1.0 if trial == 0 else self.plan.explore
        self.exploring = self._rng.random() < self._explore or self.plan.strategy == "random"
        self.decisions: list[Decision] = []
        self.beliefs: dict[str, list[np.ndarray]] = {}
        self._opening = [1.0, 1.0]  # its chance under π, and by lot
        self._weight: float | None = None  # once the opening is over

    def pick(self, name: str, options: Sequence[Any], seen: tuple[float, float, float]) -> int:
        """The position of one of `options`. Only a trial's opening is ever drawn by lot."""
        if len(options) == 1:
            return 0
        decision = Decision(
            self._slot(name), len(options), seen if self.plan.observe else (0, 0, 0)
        )
        belief = uniform = np.full(len(options), 1 / len(options))
        if self.plan.strategy != "random":
            with torch.no_grad():
                log_p = self.controller([*self.decisions, decision])[-1, : len(options)]
            belief = log_p.double().softmax(0).numpy()
        opening = self._weight is None
        choice = int(
            self._rng.choice(len(options), p=uniform if opening and self.exploring else belief)
        )
        if opening:
            self._opening = [self._opening[0] * belief[choice], self._opening[1] / len(options)]
        self.decisions.append(decision._replace(choice=choice))
        self.beliefs.setdefault(name, []).append(belief)
        return choice

    def end_opening(self) -> None:
        self._weight = importance(self._opening[0], self._opening[1], self._explore)

    def reward(self, value: float, earlier: Sequence[float], start: int, end: int) -> None:
        """One step of REINFORCE for the decisions from `start` to `end`."""
        if self.plan.strategy == "random" or start == end or not earlier:
            return
        if self.plan.strategy == "shuffled":  # a control: the reward of another trial
            value = self._rng.choice(earlier[-WINDOW:])
        gain = (self._weight or 0) * advantage(value, earlier)
        with torch.enable_grad():
            self.optimizer.zero_grad()
            self.controller.loss(self.decisions[:end], gain, start).backward()
        torch.nn.utils.clip_grad_norm_(self.controller.parameters(), 1.0, foreach=True)
        self.optimizer.step()

    def tensors(self) -> dict[str, Tensor]:
        """A copy of all that it has learned."""
        state = self.controller.state_dict(prefix="controller.") | adam_tensors(self.optimizer)
        return {name: tensor.clone() for name, tensor in state.items()}

    def restore(self, tensors: dict[str, Tensor], slots: list[str]) -> None:
        own = {name: tensors[f"controller.{name}"] for name in self.controller.state_dict()}
        self.controller.load_state_dict(own)
        restore_adam(self.optimizer, tensors)
        self.slots = slots

    def _slot(self, name: str) -> int:
        """Groups come and go with the architecture, so a slot is given out on first use."""
        if name not in self.slots:
            if len(self.slots) == SLOTS:
                raise ValueError(f"A search has at most {SLOTS} choices and groups in all.")
            self.slots.append(name)
        return self.slots.index(name)
