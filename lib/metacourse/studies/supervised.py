"""A study's run on few-shot episodes."""

import copy
import time
from pathlib import Path

import numpy as np
from torch import Tensor

from metacourse.checks import positive
from metacourse.devices import bring_to, device_of
from metacourse.learners import Learner, Predictor
from metacourse.learners.weights import trainable_weights
from metacourse.results import Record, score_record
from metacourse.studies.compiling import repays_compiling
from metacourse.studies.definition import Settings, Study
from metacourse.studies.parts import EPISODE_KEYS, Own, build_learner, build_regularizer
from metacourse.studies.trial import Trial, inequality_record
from metacourse.studies.tuning import Request
from metacourse.tasks import Classification, Splits
from metacourse.training import evaluate, meta_train
from metacourse.training.fit import check_fit, check_kinds, has_initial_model
from metacourse.training.objective import Objective
from metacourse.training.run import Plan, Run
from metacourse.training.settings import plan_settings

TRAINING_KEYS = ("steps", "tasks_per_step", "lr", "schedule", "clip", "validate_every")


class SupervisedTrial(Trial):
    learner: Learner

    def __init__(self, study: Study, request: Request, own: Own, splits: Splits) -> None:
        super().__init__(study, request, splits, meta_train, *TRAINING_KEYS, also=EPISODE_KEYS)
        if sizes := {key: self.training.pop(key) for key in EPISODE_KEYS if key in self.training}:
            if not isinstance(splits.train, Classification):
                raise ValueError(f"training.{[*sizes][0]} is for classification.")
            self.splits = splits._replace(train=splits.train.resized(**sizes))
        if study.adaptation_steps is not None:
            raise ValueError("adaptation_steps is for policies. A learner has learner.test_steps.")
        self.validate_every = self.training.pop("validate_every")
        if self.validate_every is not None:
            positive("training.validate_every", self.validate_every)
        self.learner = build_learner(request.settings, own, splits.train)
        check_kinds(self.learner, splits.train)
        regularizer = build_regularizer(request.settings, own)
        self.plan = Plan(regularizer=regularizer, seed=request.seed, **self.training)
        if not trainable_weights(self.learner):
            self.training["steps"] = 0  # as its record should say

    def rehearse(self) -> None:
        learner, tasks = self.learner, self.splits.train
        if trainable_weights(learner):
            example = bring_to(learner, tasks.sample(2))
            Objective(learner.train(), self.plan.regularizer, tasks, example)
            plan_settings(Run(learner, tasks, self.plan))  # which calls the index
            learner.eval()
        check_fit(learner, self.splits.test, bring_to(learner, self.splits.test.sample(1)))

    def train(self, checkpoint: Path, device: str, compile: bool | None) -> Record:
        learner, tasks = self.learner, self.splits.train
        if not trainable_weights(learner):
            return {}
        if compile is None:  # all of an arm's runs share one compiled program
            runs = self.study.tries + self.study.seeds
            compile = repays_compiling(learner, tasks, self.plan, runs)
        options: Settings = {"checkpoint": checkpoint, "device": device, "compile": compile}
        if watched := self.validate_every is not None and self.request.test:
            options |= {"validation": self.splits.validation, "validate_every": self.validate_every}
        history = meta_train(learner, tasks, **vars(self.plan) | options, progress=False)
        means = np.round(history.validation, 4).tolist()
        curve = {"validation_curve": {"steps": history.validation_steps, "mean": means}}
        return {"compiled": compile} | (curve if watched else {})

    def scores(self) -> Record:
        return supervised_scores(self.learner, self.splits, self.study.episodes, self.request.test)


def supervised_scores(learner: Learner, splits: Splits, episodes: int, test: bool) -> Record:
    scores: Record = {"validation": score_record(evaluate(learner, splits.validation, episodes))}
    if test:
        start = time.process_time()
        scores["test"] = score_record(evaluate(learner, splits.test, episodes))
        if device_of(learner).type == "cpu":
            scores["test_core_seconds"] = round(time.process_time() - start, 3)
        for metric in splits.test.other_metrics:
            tasks = copy.copy(splits.test)
            tasks.metric = metric
            scores.setdefault("test_also", {})[metric.name] = evaluate(
                learner, tasks, episodes
            ).mean
    if has_initial_model(learner):
        score = evaluate(_Unadapted(learner), splits.train, max(2, episodes // 4))
        scores["train_unadapted"] = score_record(score)
        if score.calibration or not score.metric.rises:
            losses = score.calibration.log_losses if score.calibration else score.values
            scores["train_unadapted"] |= inequality_record(losses)
        if test:
            scores["test_unadapted"] = score_record(
                evaluate(_Unadapted(learner), splits.test, episodes)
            )
    return scores


class _Unadapted(Learner):
    def __init__(self, learner: Learner) -> None:
        super().__init__()
        self.learner, self.transductive = learner, learner.transductive

    def adapt(self, support_x: Tensor, support_y: Tensor) -> Predictor:
        return self.learner.initial_predictor(support_x)
