"""Running a whole study."""

from collections import deque
from collections.abc import Callable, Collection, Generator
from concurrent.futures import FIRST_COMPLETED, Future, wait
from dataclasses import dataclass, field
from pathlib import Path

from metacourse.devices import Device
from metacourse.results import Record, write_results
from metacourse.studies.cluster import Cluster
from metacourse.studies.definition import Arm, Source, Study, read_study
from metacourse.studies.laboratory import Laboratory
from metacourse.studies.parts import Own
from metacourse.studies.report import RESULTS_FILE, Results, load
from metacourse.studies.store import Store
from metacourse.studies.tuning import Request
from metacourse.studies.workers import Workers
from metacourse.training.files import PathLike


def run(
    study: Source,
    folder: PathLike | None = None,
    *,
    methods: Collection[str] | None = None,
    own: Own | None = None,
    workers: int | None = None,
    device: Device | None = None,
    compile: bool | None = None,
    scheduler: str | None = None,
    progress: bool = True,
) -> Results:
    """Tune each method on validation, then test it over seeds. Stored runs are not repeated.

    Args:
        study: A TOML file, the name of one of the course's studies, or a dictionary.
        folder: Where runs are stored; by default `study-results/NAME`.
        methods: The names of those to run; by default all.
        own: Your own indices, regularizers, learners, models, losses and tasks, by the names that
            the study uses for them.
        workers: Processes; by default one for each GPU, or else for each core.
        compile: By default, if there is a compiler and the runs are long enough to repay it.
        scheduler: The address of a Dask scheduler, whose workers then take the runs.
    """
    from tqdm.auto import tqdm  # in a notebook this imports ipywidgets

    if scheduler and workers is not None:
        raise ValueError("A cluster has its own workers. Give a scheduler or workers, not both.")
    plan = read_study(study) if methods is None else read_study(study).only(methods)
    store = Store(Path(folder or Path("study-results", plan.name)).expanduser().absolute())
    laboratory = Laboratory(plan, own or {}, store, compile)
    with (
        store.locked(),
        Cluster(laboratory, scheduler, device)
        if scheduler
        else Workers(laboratory.conduct, workers, device) as pool,
    ):
        schedule = _Schedule(laboratory)
        total = sum(_runs_of(arm, plan) for arm in plan.arms)
        with tqdm(
            desc=plan.name,
            total=total,
            initial=schedule.finished,
            unit="run",
            smoothing=0,  # runs end in bursts, so the estimate uses the mean rate
            disable=not progress,
        ) as bar:
            schedule.complete(pool, lambda: bar.update(schedule.finished - bar.n))
        records = [
            {"method": track.arm.method, "cell": track.arm.cell} | record
            for track in schedule.tracks
            for record in track.records
        ]
        write_results(store.folder / RESULTS_FILE, records, title=plan.title)
    return load(store.folder)


def _runs_of(arm: Arm, study: Study) -> int:
    tries = study.tries if any(arm.inner_lrs) else min(study.tries, len(arm.weights))
    return tries + len(arm.seeds)


@dataclass
class _Track:
    """How far one arm has come."""

    arm: Arm
    stages: Generator[list[Request], list[Record], None]
    records: list[Record] = field(default_factory=list)
    awaited: list[str] | None = None  # the keys of the current stage's runs, if one is left


class _Schedule:
    """Moves each arm on as its runs finish. Arms that ask for the same run share it."""

    def __init__(self, laboratory: Laboratory) -> None:
        self._laboratory = laboratory
        self.tracks = [_Track(arm, laboratory.stages(arm)) for arm in laboratory.study.arms]
        self.finished = 0
        self._done: dict[str, Record] = {}
        self._waiting: dict[str, list[_Track]] = {}
        self._queue: deque[tuple[Request, str]] = deque()
        for track in self.tracks:
            self._await(track, next(track.stages))
            self._advance(track)

    def complete(self, pool: Workers | Cluster, report: Callable[[], object]) -> None:
        running: dict[Future[Record], str] = {}
        while self._queue or running:
            while self._queue and pool.has_room:
                request, key = self._queue.popleft()
                running[pool.submit(request, key)] = key
            for future in wait(running, return_when=FIRST_COMPLETED).done:
                key = running.pop(future)
                self._done[key] = pool.result(future)
                for track in self._waiting.pop(key):
                    self.finished += 1
                    self._advance(track)
            report()

    def _advance(self, track: _Track) -> None:
        while track.awaited is not None and all(key in self._done for key in track.awaited):
            records = [self._done[key] for key in track.awaited]
            track.records += records
            try:
                self._await(track, track.stages.send(records))
            except StopIteration:
                track.awaited = None

    def _await(self, track: _Track, requests: list[Request]) -> None:
        track.awaited = [self._order(request, track) for request in requests]

    def _order(self, request: Request, track: _Track) -> str:
        key = self._laboratory.key(request)
        if key not in self._waiting:
            if stored := self._done.get(key) or self._laboratory.store.get(key):
                self._done[key] = stored
                self.finished += 1
                return key
            self._queue.append((request, key))
        self._waiting.setdefault(key, []).append(track)
        return key
