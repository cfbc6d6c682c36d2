"""Keeping a run's progress, in a file or in memory, and going on from it."""

from pathlib import Path
from typing import Any
from weakref import WeakKeyDictionary

import torch
from torch import Tensor, nn

from metacourse.training import files
from metacourse.training.checkpoints import pack, restore
from metacourse.training.files import PathLike
from metacourse.training.settings import first_difference, plan_settings, run_settings
from metacourse.training.state import RunState

Snapshot = tuple[dict[str, Tensor], dict[str, Any]]

_interrupted: WeakKeyDictionary[nn.Module, Snapshot] = WeakKeyDictionary()


class Keeper:
    """Stores a run at `path`. Failing that, an unfinished run is held beside its learner."""

    def __init__(
        self, run: RunState, path: PathLike | None, validation: dict[str, Any] | None
    ) -> None:
        self.run = run
        self.path = None if path is None else Path(path).expanduser()
        self.settings = run_settings(run, validation)

    def resume(self) -> bool:
        """Go on from the latest state of this same run. Says whether that was the file's."""
        stored, held = self._stored(), self._held()
        if latest := held or stored:
            self._restore(*latest)
        return held is None and stored is not None

    def keep(self, finished: bool) -> None:
        """Note on the learner how it was trained, and store what resuming needs."""
        run = self.run
        if run.step:
            origin = {"data": run.tasks.name, "protocol": run.tasks.protocol}
            run.learner.provenance = origin | plan_settings(run) | {"steps_taken": run.step}
        _interrupted[run.learner] = snapshot = self._snapshot()
        if self.path is not None:
            files.write(self.path, *snapshot)
        if self.path is not None or finished:
            del _interrupted[run.learner]

    def _stored(self) -> Snapshot | None:
        if self.path is None or not self.path.exists():
            return None
        tensors, description = files.read(self.path)
        if "run" not in description:
            difference = "it holds a saved learner, not a training run"
        elif not len(tensors["history.loss"]):
            return None  # it holds no work
        else:
            difference = first_difference(description["run"], self.settings) or ""
        if difference:
            raise files.cannot_resume(self.path, difference)
        return tensors, description

    def _held(self) -> Snapshot | None:
        snapshot = _interrupted.get(self.run.learner)
        if snapshot is None or snapshot[1]["run"] != self.settings:
            return None
        tensors, weights = snapshot[0], pack(self.run.learner)[0]
        untouched = all(
            k in tensors and torch.equal(w.cpu(), tensors[k]) for k, w in weights.items()
        )
        return snapshot if untouched else None

    def _snapshot(self) -> Snapshot:
        run = self.run
        tensors, description = pack(run.learner)
        tensors |= run.optimizer_state()
        for name, values in vars(run.history).items():
            if isinstance(values, list):
                kind = torch.int64 if name == "validation_steps" else torch.float64
                tensors[f"history.{name}"] = torch.tensor(values, dtype=kind)
        copies = {name: tensor.to("cpu", copy=True) for name, tensor in tensors.items()}
        return copies, description | {"run": self.settings}

    def _restore(self, tensors: dict[str, Tensor], description: dict[str, Any]) -> None:
        run = self.run
        restore(run.learner, self.path or "in memory", tensors, description)
        run.restore_optimizer(tensors)
        for key, tensor in tensors.items():
            if key.startswith("history."):
                setattr(run.history, key.removeprefix("history."), tensor.tolist())
