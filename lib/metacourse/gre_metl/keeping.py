"""A search's checkpoint: the best learner so far, the agent, and every trial."""

import hashlib
import json
import re
from pathlib import Path
from typing import Any

import torch

from metacourse.devices import bring_to
from metacourse.gre_metl.result import Trial, best_of
from metacourse.gre_metl.run import Run
from metacourse.learners import MAML, Learner
from metacourse.tasks import Tasks
from metacourse.training import files
from metacourse.training.checkpoints import frozen_names, load, pack
from metacourse.training.description import describe
from metacourse.training.files import PathLike
from metacourse.training.settings import first_difference, flatten


class Keeper:
    """The agent learns within a trial, so it is stored as it was between two of them."""

    def __init__(self, run: Run, path: PathLike) -> None:
        self.run, self.path = run, Path(path).expanduser()
        workshop = run.workshop
        first = run.first_learner()
        self.settings = settings(run) | {
            "tasks": workshop.tasks.describe(),
            "validation": run.judge.describe(),
            "learner": describe(first),
            "frozen": frozen_names(first),
            "first loss": _probe(first, workshop.tasks),
            # A list of parameters prints its GPU, and a search may go on without it.
            "layers": hashlib.sha256(as_json(repr(first.cpu())).encode()).hexdigest()[:16],
            "initial weights": f"{sum(w.double().abs().sum() for w in first.parameters()):.6g}",
        }
        if workshop.recipe.transform is not None:  # a name does not tell one lambda from another
            self.settings["transform of 0.7"] = (
                f"{workshop.recipe.transform(torch.tensor(0.7)):.4g}"
            )
        self.settings = as_json(dict(flatten(self.settings)))

    def resume(self, trials: int) -> None:
        if self.path.exists():
            self._restore(trials, *files.read(self.path))
        self.mark()

    def mark(self) -> None:
        self._agent, self._slots = self.run.agent.tensors(), list(self.run.agent.slots)

    def write(self) -> None:
        run = self.run
        tensors, description = ({}, {}) if run.best is None else pack(run.best)
        trials = [vars(t) | {"choices": p} for t, p in zip(run.trials, run.picks, strict=True)]
        search = {"settings": self.settings, "slots": self._slots, "trials": trials}
        files.write(self.path, tensors | self._agent, description | {"search": search})

    def _restore(self, trials: int, tensors: dict[str, Any], description: dict[str, Any]) -> None:
        run, stored = self.run, description.get("search")
        if stored is None:
            difference = "it holds no search"
        elif not stored["trials"]:
            return
        elif len(stored["trials"]) > trials:
            difference = f"it already has {len(stored['trials'])} trials"
        else:
            difference = first_difference(stored["settings"], self.settings) or ""
        if difference:
            raise files.cannot_resume(self.path, difference)
        assert stored is not None
        run.agent.restore(tensors, stored["slots"])
        run.picks = [each["choices"] for each in stored["trials"]]
        run.trials = [Trial(**t | {"choices": run.choices(t["choices"])}) for t in stored["trials"]]
        if "learner" in description:
            blank = run.workshop.start(best_of(run.trials).choices).learner
            model, loss = (blank.model, blank.loss) if isinstance(blank, MAML) else (None, None)
            run.best = load(self.path, model, loss=loss, device=run.workshop.device)


def _probe(learner: Learner, tasks: Tasks) -> str:
    """A name does not tell one loss or forward pass from another, but a value does."""
    x, y = bring_to(learner, tasks.sample(1).pooled())
    with torch.no_grad():
        return f"{learner.loss(learner.initial_predictor(x)(x), y):.3g}"


def settings(run: Run) -> dict[str, Any]:
    return as_json(vars(run.workshop.recipe) | vars(run.plan) | {"space": run.space})


def as_json(value: Any) -> Any:
    text = json.dumps(value, default=lambda part: getattr(part, "__qualname__", repr(part)))
    return json.loads(re.sub(" at 0x[0-9a-fA-F]+", "", text))
