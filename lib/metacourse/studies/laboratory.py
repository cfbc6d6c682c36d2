"""What a study's runs share: their data, the user's code, and the store."""

import hashlib
import json
import math
import pickle
from collections.abc import Generator
from typing import Any

import torch

from metacourse.results import Record
from metacourse.rl import TaskFamily
from metacourse.studies.definition import Arm, Settings, Study, section
from metacourse.studies.identity import digest
from metacourse.studies.packing import pack
from metacourse.studies.parts import Own, build_tasks, is_search, own_parts
from metacourse.studies.reinforcement import PolicyTrial
from metacourse.studies.searching import SearchTrial
from metacourse.studies.store import Store
from metacourse.studies.supervised import SupervisedTrial
from metacourse.studies.trial import Trial, all_seeded
from metacourse.studies.tuning import RATE, Request, stages
from metacourse.tasks import Splits
from metacourse.version import __version__


class Laboratory:
    """Sets up each arm's training at once, so that a mistake shows now and not after hours."""

    def __init__(self, study: Study, own: Own, store: Store, compile: bool | None) -> None:
        self.study, self.store, self.compile = study, store, compile
        self.dtype = torch.get_default_dtype()
        self._splits: dict[str, Splits] = {}
        self._data: dict[str, Any] = {}  # what each of those draws
        self._read: dict[str, Any] = {}  # the user's files that they come from
        self._built: dict[str, str] = {}  # a digest of what the user's code made of each setting
        self._ceilings: dict[str, float] = {}  # of the inner rate, for the same settings
        baselines: dict[str, Arm] = {}
        for arm in study.arms:
            try:
                self._rehearse(next(stages(arm, study)), own)
                self._check_pairing(arm, baselines.setdefault(repr((arm.cell, arm.seeds)), arm))
            except (NotImplementedError, TypeError, ValueError) as error:
                raise ValueError(f"In method {arm.method!r}: {error}") from error
        # Only now, since a first call may have filled a cache in the user's code.
        used = {k: v for arm in study.arms for k, v in own_parts(arm.settings, own).items()}
        self._code, self._packed = pack(used)

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_splits": {}, "_read": {}}  # a worker loads the data itself

    def share_data(self, held: dict[str, Any]) -> None:
        """Load no data again that an earlier copy of this laboratory left in `held`."""
        if (name := repr([self._data, self._code, self._built])) not in held:
            held.clear()
        self._splits, self._read = held.setdefault(name, ({}, {}))

    def stages(self, arm: Arm) -> Generator[list[Request], list[Record], None]:
        return stages(arm, self.study, self._ceilings[_untuned(arm.settings)])

    def key(self, request: Request) -> str:
        """Equal for two runs only if their settings, data and code are."""
        code = own_parts(request.settings, self._code)
        if code or self.dtype != torch.float32:
            code["what it built"] = self._built[_untuned(request.settings)]
        data = self._data[_data_name(request.settings)]
        everything = [
            request,
            self.study.episodes,
            self.study.adaptation_steps,
            data,
            code,
            __version__,
        ]
        text = json.dumps(everything, sort_keys=True, default=repr)
        return hashlib.sha256(text.encode()).hexdigest()[:24]

    def conduct(self, request: Request, key: str, device: str) -> Record:
        """In a worker, which stores the run itself so that no kill can fall in between."""
        torch.set_default_dtype(self.dtype)
        own = pickle.loads(self._packed)  # afresh, or a global module would stay trained
        with all_seeded(request.seed):
            trial = self._trial(request, own)
            record = trial.conduct(self.store.checkpoint(key), device, self.compile)
        self.store.put(key, record)
        return record

    def _trial(self, request: Request, own: Own) -> Trial:
        splits = self._tasks(request.settings, own)
        kind: Any = SearchTrial if is_search(request.settings, own) else SupervisedTrial
        kind = PolicyTrial if isinstance(splits.train, TaskFamily) else kind
        return kind(self.study, request, own, splits)

    def _rehearse(self, requests: list[Request], own: Own) -> None:
        splits = self._tasks(requests[0].settings, own)
        with all_seeded(0):
            for request in requests:
                trial = self._trial(request, own)
            trial.rehearse()
        with all_seeded(0):  # the same learner, whichever rates are to be tried
            settings = request.settings | ({RATE: 0.5} if RATE in request.settings else {})
            learner = self._trial(request._replace(settings=settings), own).learner
        self._ceilings[_untuned(settings)] = getattr(learner, "inner_lr_below", math.inf)
        # Code may read a file of weights, and a metric is no part of the episodes.
        built = [dict(learner.state_dict()), [tasks.metric for tasks in splits]]
        self._built[_untuned(request.settings)] = digest(built)[0]

    def _check_pairing(self, arm: Arm, baseline: Arm) -> None:
        both = (self._splits[_data_name(each.settings)] for each in (arm, baseline))
        ours, theirs = ([getattr(x, "pairing", x.describe)() for x in each[1:]] for each in both)
        if ours != theirs:
            raise ValueError(
                "its data gives other validation or test episodes than the baseline's, "
                "so the two cannot be paired. Vary such settings in [grid]."
            )
        metrics = sorted({splits.test.metric.name for splits in self._splits.values()})
        if len(metrics) > 1:
            raise ValueError(f"a study has one metric, not {' and '.join(metrics)}.")

    def _tasks(self, settings: Settings, own: Own) -> Splits:
        if (name := _data_name(settings)) not in self._splits:
            with all_seeded(0):  # generated data must come out the same in every process
                splits = build_tasks(settings, own, self._read)
            drawn = [tasks.describe() for tasks in splits]
            if self._data.setdefault(name, drawn) != drawn:
                raise ValueError("The data came out differently in another process. Seed it.")
            self._splits[name] = splits
        return self._splits[name]


def _data_name(settings: Settings) -> str:
    return repr(sorted(section(settings, "data").items()))


def _untuned(settings: Settings) -> str:
    """Names an arm's data, model and learner, whatever tuning has chosen for it."""
    fixed = {k: v for k, v in settings.items() if not k.startswith(("training.", "regularizer."))}
    return repr(sorted((fixed | {RATE: None}).items()))
