"""A study's run on few-shot episodes."""

import copy
from pathlib import Path

from torch import Tensor

from metacourse.devices import bring_to
from metacourse.learners import Learner, Predictor
from metacourse.learners.weights import trainable_weights
from metacourse.results import Record, score_record
from metacourse.studies.compiling import repays_compiling
from metacourse.studies.definition import Settings, Study
from metacourse.studies.parts import Own, build_learner, build_regularizer
from metacourse.studies.trial import Trial, inequality_record
from metacourse.studies.tuning import Request
from metacourse.tasks import Splits
from metacourse.training import evaluate, meta_train
from metacourse.training.fit import check_kinds, has_initial_model
from metacourse.training.objective import Objective
from metacourse.training.run import Plan, Run
from metacourse.training.settings import plan_settings

TRAINING_KEYS = ("steps", "tasks_per_step", "lr", "schedule", "clip")


class SupervisedTrial(Trial):
    learner: Learner

    def __init__(self, study: Study, request: Request, own: Own, splits: Splits) -> None:
        super().__init__(study, request, splits, meta_train, *TRAINING_KEYS)
        if study.adaptation_steps is not None:
            raise ValueError("adaptation_steps is for policies. A learner has learner.test_steps.")
        if self.training["clip"] is False:  # TOML has no None
            self.training["clip"] = None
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

    def train(self, checkpoint: Path, device: str, compile: bool | None) -> Record:
        learner, tasks = self.learner, self.splits.train
        if not trainable_weights(learner):
            return {}
        if compile is None:  # all of an arm's runs share one compiled program
            runs = self.study.tries + self.study.seeds
            compile = repays_compiling(learner, tasks, self.plan, runs)
        options: Settings = {"checkpoint": checkpoint, "device": device, "compile": compile}
        meta_train(learner, tasks, **vars(self.plan) | options, progress=False)
        return {"compiled": compile}

    def scores(self) -> Record:
        return supervised_scores(self.learner, self.splits, self.study.episodes, self.request.test)


def supervised_scores(learner: Learner, splits: Splits, episodes: int, test: bool) -> Record:
    scores = {"validation": score_record(evaluate(learner, splits.validation, episodes))}
    if test:
        scores["test"] = score_record(evaluate(learner, splits.test, episodes))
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
