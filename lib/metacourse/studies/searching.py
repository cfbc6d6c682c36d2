"""A study's run that is a GRE-METL search, or one of its controls."""

import hashlib
import inspect
import math
from pathlib import Path

from metacourse.gre_metl import loop, search
from metacourse.gre_metl.keeping import as_json
from metacourse.learners import Learner
from metacourse.results import Record
from metacourse.studies.definition import Settings, Study, section
from metacourse.studies.parts import Own, build_search
from metacourse.studies.supervised import supervised_scores
from metacourse.studies.trial import Trial
from metacourse.studies.tuning import Request
from metacourse.tasks import Splits
from metacourse.training import evaluate

EPISODES_AN_EPOCH = 20


class SearchTrial(Trial):
    """The keys of `[learner]` are the arguments of `search`, which does its own tuning."""

    learner: Learner

    def __init__(self, study: Study, request: Request, own: Own, splits: Splits) -> None:
        for table in ("training", "regularizer"):
            if section(request.settings, table):
                raise ValueError(
                    f"A search has no [{table}]. Give that to the other methods alone."
                )
        if "learner.inner_lr" in request.settings:
            raise ValueError(
                "A search picks its own rates, from learner.space. It needs no tuning."
            )
        super().__init__(study, request, splits, search)
        self.build, self.options = build_search(request.settings, own)
        self.trials = self.options.pop(
            "trials", inspect.signature(search).parameters["trials"].default
        )
        self.options["seed"] = request.seed
        self._run = loop.prepare(self.build, *splits[:2], **self.options, device="cpu")
        self.learner = self._run.first_learner()
        recipe = self._run.workshop.recipe
        steps = self.trials * recipe.epochs * recipe.batches
        self.training = {"steps": steps, "tasks_per_step": recipe.tasks_per_batch}

    def rehearse(self) -> None:
        self._run.judge.score(self.learner, (), half=0)

    def train(self, checkpoint: Path, device: str, compile: bool | None) -> Record:
        places: Settings = {"checkpoint": checkpoint, "device": device, "progress": False}
        train, validation, _ = self.splits
        self.result = search(
            self.build, train, validation, trials=self.trials, **self.options | places
        )
        self.learner = self.result.learner
        return {}

    def scores(self) -> Record:
        result, best = self.result, self.result.best
        weights = b"".join(x.cpu().numpy().tobytes() for x in self.learner.state_dict().values())
        rewards = [_number(trial.reward) for trial in result.trials]
        found = {
            "choices": as_json(best.choices),
            "scales": best.scales,
            "best_epoch": best.best_epoch,
            "size": best.size,
            "weights": hashlib.sha256(weights).hexdigest()[:16],
            "rewards": rewards,
            "test_by_epoch": self._by_epoch(),
        }
        scores = supervised_scores(result.learner, self.splits, self.study.episodes, True)
        return scores | {"search": found}

    def _by_epoch(self) -> list[float | None]:
        """How fast the chosen trial got there. It has been chosen, so the test may look."""
        curve, count = [], min(EPISODES_AN_EPOCH, self.study.episodes)
        for learner in self.result.replay(self.result.best):
            try:
                curve.append(_number(evaluate(learner, self.splits.test, count).mean))
            except FloatingPointError:
                curve.append(None)
        return curve


def _number(value: float) -> float | None:
    return float(f"{value:.4g}") if math.isfinite(value) else None
