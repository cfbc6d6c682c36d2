"""Keeping a run's progress, in a file or in memory, and going on from it."""

import json
from dataclasses import asdict
from pathlib import Path
from typing import Any
from weakref import WeakKeyDictionary

import torch
from torch import Tensor

from metacourse.learners import Learner
from metacourse.training import files
from metacourse.training.checkpoints import frozen_names, pack, restore
from metacourse.training.description import describe
from metacourse.training.files import CheckpointError, PathLike
from metacourse.training.run import Run

Snapshot = tuple[dict[str, Tensor], dict[str, Any]]

_interrupted: WeakKeyDictionary[Learner, Snapshot] = WeakKeyDictionary()


class Keeper:
    """Stores a run at `path`; without a path, beside its learner until that is trained again."""

    def __init__(self, run: Run, path: PathLike | None) -> None:
        self.run = run
        self.path = None if path is None else Path(path).expanduser()
        regularizer = run.plan.regularizer
        settings = vars(run.plan) | {
            "regularizer": regularizer
            and {"class": type(regularizer).__name__, **asdict(regularizer)},
            "tasks": run.tasks.describe(),
            "learner": describe(run.learner),
            "frozen": frozen_names(run.learner),
        }
        self.settings = json.loads(json.dumps(settings, default=describe))

    def resume(self) -> None:
        """Go on from the stored state of this same run, if there is one."""
        if self.path is not None and self.path.exists():
            tensors, description = files.read(self.path)
            if difference := self._difference(description):
                raise CheckpointError(
                    f"Cannot resume from {self.path}: {difference}. The file is untouched; "
                    "use the same settings, or another checkpoint= path."
                )
            self._restore(tensors, description)
        elif snapshot := _interrupted.get(self.run.learner):
            tensors, description = snapshot
            weights = pack(self.run.learner)[0]
            if not self._difference(description) and all(
                name in tensors and torch.equal(weight.cpu(), tensors[name])
                for name, weight in weights.items()
            ):
                self._restore(tensors, description)

    def keep(self) -> None:
        """Note on the learner how it was trained, and store what resuming needs."""
        run = self.run
        if run.step:
            plan = {name: self.settings[name] for name in vars(run.plan)}
            origin = {"data": run.tasks.name, "protocol": run.tasks.protocol}
            run.learner.provenance = origin | plan | {"steps_taken": run.step}
        tensors, description = pack(run.learner)
        for index, moments in run.optimizer.state_dict()["state"].items():
            tensors |= {f"adam.{index}.{name}": value for name, value in moments.items()}
        for name, values in vars(run.history).items():
            if isinstance(values, list):
                kind = torch.int64 if name == "validation_steps" else torch.float64
                tensors[f"history.{name}"] = torch.tensor(values, dtype=kind)
        description["run"] = self.settings
        _interrupted.pop(run.learner, None)
        if self.path is not None:
            files.write(self.path, tensors, description)
        elif run.step < run.plan.steps:
            copies = {name: tensor.to("cpu", copy=True) for name, tensor in tensors.items()}
            _interrupted[run.learner] = copies, description

    def _difference(self, description: dict[str, Any]) -> str | None:
        if "run" not in description:
            return "it holds a saved learner, not a training run"
        for name, value in self.settings.items():
            if (stored := description["run"].get(name)) != value:
                return f"it was made with {name}={stored}, and this run has {name}={value}"
        return None

    def _restore(self, tensors: dict[str, Tensor], description: dict[str, Any]) -> None:
        run = self.run
        restore(run.learner, self.path or "in memory", tensors, description)
        adam = run.optimizer.state_dict()
        for key, tensor in tensors.items():
            part, _, name = key.partition(".")
            if part == "history":
                setattr(run.history, name, tensor.tolist())
            elif part == "adam":
                index, moment = name.split(".")
                if moment != "step":  # the fused optimizer needs its weight's memory layout
                    tensor = torch.empty_like(run.weights[int(index)]).copy_(tensor)
                adam["state"].setdefault(int(index), {})[moment] = tensor.clone()
        run.optimizer.load_state_dict(adam)
