"""The state of one search, and the trial that advances it (the paper's Algorithm 2)."""

import copy
import math
from typing import Any

import numpy as np

from metacourse.gre_metl.agent import Agent, Strategy
from metacourse.gre_metl.judge import Judge
from metacourse.gre_metl.result import Trial, best_of
from metacourse.gre_metl.workshop import SCHEDULE, Workshop
from metacourse.learners import Learner


class Run:
    def __init__(
        self, workshop: Workshop, judge: Judge, space: dict[str, list[Any]], plan: Strategy
    ) -> None:
        self.workshop, self.judge, self.space, self.plan = workshop, judge, space, plan
        self.agent = Agent(
            plan, max(map(len, [plan.scales, *space.values()])), workshop.recipe.seed
        )
        self.trials: list[Trial] = []
        self.picks: list[dict[str, int]] = []  # each trial's choices, by their place in the space
        self.best: Learner | None = None

    def attempt(self) -> tuple[Trial, dict[str, int], Learner | None]:
        """One meta-epoch. Of the run's state, it changes only the agent's."""
        agent, epochs, number = self.agent, self.workshop.recipe.epochs, len(self.trials)
        agent.begin(number)
        picks = {name: agent.pick(name, options, (0, 0, 0)) for name, options in self.space.items()}
        trial = Trial(number, self.choices(picks), agent.exploring)
        design = tuple(place for name, place in picks.items() if name not in SCHEDULE)
        trainee, kept, start, deciding = self.workshop.start(trial.choices), None, 0, 0
        for epoch in range(epochs):
            trial.scales.append(self._scales(trial, trainee.groups, epoch / epochs))
            if epoch == 0:
                agent.end_opening()
            self.workshop.epoch(trainee, trial.choices, trial.scales[-1], number, epoch)
            trial.scores.append(self.judge.score(trainee.learner, design, half=0))
            trial.sizes.append(trainee.size)
            reward, end = self._epoch_reward(trial, epoch), len(agent.decisions)
            if self.plan.updates == "epoch":  # later epochs score higher, so each has its baseline
                earlier = [self._gain(t, epoch) for t in self.trials if epoch < len(t.scores)]
                agent.reward(self._gain(trial, epoch), earlier, start, end)
            if math.isnan(reward):
                break
            if kept is None or reward > self._epoch_reward(trial, trial.best_epoch):
                kept, trial.best_epoch, deciding = copy.deepcopy(trainee.learner), epoch, end
            start = end
        if kept is not None:
            trial.score = self.judge.score(kept, design, half=1)
            trial.reward = self._reward(trial.score, trial.size)
        # Later actions help to decide which epoch is best, so the exact gradient counts them too.
        last = end if self.plan.updates == "terminal" or kept is None else deciding
        agent.reward(trial.reward, [each.reward for each in self.trials], 0, last)
        trial.beliefs = {k: np.mean(each, 0).round(4).tolist() for k, each in agent.beliefs.items()}
        return trial, picks, kept

    def note(self, trial: Trial, picks: dict[str, int], learner: Learner | None) -> None:
        self.trials.append(trial)
        self.picks.append(picks)
        if best_of(self.trials) is trial and math.isfinite(trial.reward):
            self.best = learner

    def choices(self, picks: dict[str, int]) -> dict[str, Any]:
        return {name: self.space[name][place] for name, place in picks.items()}

    def first_learner(self) -> Learner:
        """Untrained, from the first option of every choice: it stands for what `build` makes."""
        return self.workshop.start(self.choices(dict.fromkeys(self.space, 0))).learner

    def _scales(self, trial: Trial, groups: list[str], progress: float) -> dict[str, float]:
        if trial.scales and self.plan.constant:
            return trial.scales[0]
        *_, before, last = (self._bounded(score) for score in [0.0, 0.0, *trial.scores])

        def pick(group: str) -> float:
            seen = progress, last, last - before
            return self.plan.scales[self.agent.pick(f"scale of {group}", self.plan.scales, seen)]

        if self.plan.shared:
            return dict.fromkeys(groups, pick("all"))
        return {group: pick(group) for group in groups}

    def _bounded(self, score: float) -> float:
        """An error may be of any size, which would swamp the controller's other inputs."""
        return score if self.judge.tasks.metric.is_fraction else math.asinh(score)

    def _gain(self, trial: Trial, epoch: int) -> float:
        """The last epoch's reward is part of the baseline: this one's actions did not earn it."""
        before = self._epoch_reward(trial, epoch - 1) if epoch else 0
        return self._epoch_reward(trial, epoch) - before

    def _epoch_reward(self, trial: Trial, epoch: int) -> float:
        return self._reward(trial.scores[epoch], trial.sizes[epoch])

    def _reward(self, score: float, size: int) -> float:
        merit = score if self.judge.tasks.metric.rises else -score
        return merit - self.plan.size_penalty * math.log10(size)
