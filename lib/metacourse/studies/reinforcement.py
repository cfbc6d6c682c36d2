"""A study's run on a family of reinforcement-learning tasks."""

import copy
import warnings
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import torch

from metacourse import rl
from metacourse.checks import whole
from metacourse.results import Record, curve_record, score_record
from metacourse.rl.run import Plan, Run
from metacourse.studies.definition import Settings, Study
from metacourse.studies.parts import Own, build_policy, build_regularizer
from metacourse.studies.trial import Trial, inequality_record
from metacourse.studies.tuning import Request
from metacourse.tasks import Splits
from metacourse.training import Score

TRAINING_KEYS = ("steps", "tasks_per_step", "rollouts", "max_kl", "fisher_share")
ADAPTATION_STEPS = 3


class PolicyTrial(Trial):
    """With `training.steps = 0` the policy keeps its random initialisation."""

    learner: rl.GaussianPolicy

    def __init__(self, study: Study, request: Request, own: Own, splits: Splits) -> None:
        super().__init__(study, request, splits, rl.meta_train, *TRAINING_KEYS)
        self.learner = build_policy(request.settings, own, self.splits.train)
        regularizer: Any = build_regularizer(request.settings, own)
        budget = self.training | {"steps": whole("steps", self.training["steps"]) or 1}
        self.plan = Plan(regularizer=regularizer, seed=request.seed, **budget)

    def rehearse(self) -> None:
        policy, small = (
            copy.deepcopy(self.learner),
            replace(self.plan, tasks_per_step=2, rollouts=2),
        )
        with torch.enable_grad():
            Run(policy, self.splits.train, small).sample()
        for family in self.splits[1:]:
            rl.evaluate(policy, family, 0, 1, rollouts=2)

    def train(self, checkpoint: Path, device: str, compile: bool | None) -> Record:
        if self.training["steps"]:
            options: Settings = {"checkpoint": checkpoint, "device": device, "progress": False}
            with warnings.catch_warnings(action="ignore", category=rl.FleeingWarning):
                rl.meta_train(self.learner, self.splits.train, **vars(self.plan) | options)
        return {}

    def scores(self) -> Record:
        steps, splits = self.study.adaptation_steps, self.splits
        steps = ADAPTATION_STEPS if steps is None else steps
        scores = {"validation": score_record(_over_updates(self._evaluate("validation", steps)))}
        if self.request.test:
            scores["test"] = curve_record(self._evaluate("test", steps))
        # Where the test's tasks are of another kind, it matters how the familiar kind fares too.
        shifted = self.request.test and splits.train.describe() != splits.test.describe()
        familiar = self._evaluate("train", steps if shifted else 0)
        if shifted:
            scores["train"] = curve_record(familiar)
        scores["train_unadapted"] = score_record(familiar[0])
        if splits.train.best_return is not None:
            losses = (splits.train.best_return - familiar[0].values).clip(min=0)
            scores["train_unadapted"] |= inequality_record(losses)
        return scores

    def _evaluate(self, split: str, steps: int) -> list[Score]:
        family = getattr(self.splits, split)
        return rl.evaluate(self.learner, family, steps, self.study.episodes, split=split)


def _over_updates(scores: list[Score]) -> Score:
    """Tuning seeks the best whole curve, since one that oscillates can end well by luck."""
    if len(scores) <= 2:
        return scores[-1]
    values = np.mean([score.values for score in scores[1:]], axis=0)
    return replace(scores[-1], values=values, modes=(f"mean of updates 1 to {len(scores) - 1}",))
