"""One recorded run of MAML on Omniglot, with a fixed recipe. Comparisons are studies."""

import hashlib
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import torch

import metacourse as mc
from metacourse.results import Record, read_results, score_record, write_results
from metacourse.tasks import Splits, Tasks

EPISODES = 2000


@dataclass(frozen=True)
class Settings:
    """Everything that decides a run. All runs are 5-way 1-shot, scored on one query a class."""

    steps: int
    tasks_per_step: int
    lr: float
    inner_lr: float
    test_steps: int
    transductive: bool = False
    entropy: float = 0.0
    filters: int = 64
    training_queries: int = 1
    seed: int = 0
    compile: bool = True

    def made(self, record: Record) -> bool:
        return asdict(self).items() <= record["settings"].items()


class Logbook:
    """Runs an experiment and stores it, unless `path` already holds it."""

    def __init__(self, path: Path, scratch: Path, data: Any = mc.tasks.omniglot) -> None:
        self.path, self.scratch, self.data = path, scratch, data

    def run(self, settings: Settings, ship_to: Path | None = None) -> Record:
        stored = read_results(self.path) if self.path.exists() else []
        record = next((each for each in stored if settings.made(each)), None)
        if record is None or (ship_to and not ship_to.exists()):
            record = self._measure(settings, ship_to)
            write_results(self.path, [record])
        return record

    def _measure(self, settings: Settings, ship_to: Path | None) -> Record:
        print(settings, flush=True)
        held_out: Splits = self.data()
        train: Tasks = self.data(queries=settings.training_queries).train
        learner = self._train(settings, train)
        if ship_to:
            mc.save(learner, ship_to)
        unadapted = mc.MAML(learner.model, inner_steps=0, transductive=settings.transductive)
        scores = {
            "train_unadapted": mc.evaluate(unadapted, train, EPISODES // 4),
            "validation": mc.evaluate(learner, held_out.validation, EPISODES),
            "test": mc.evaluate(learner, held_out.test, EPISODES),
        }
        print(*scores.values(), sep="\n", flush=True)
        summaries = {name: score_record(score) for name, score in scores.items()}
        return {"settings": asdict(settings), "torch": torch.__version__, **summaries}

    def _train(self, settings: Settings, tasks: Tasks) -> mc.MAML:
        torch.manual_seed(settings.seed)
        learner = mc.MAML(
            mc.models.Conv4(5, settings.filters),
            settings.inner_lr,
            test_steps=settings.test_steps,
            transductive=settings.transductive,
        )
        mc.meta_train(
            learner,
            tasks,
            settings.steps,
            settings.tasks_per_step,
            mc.Entropy(settings.entropy) if settings.entropy else None,
            settings.seed,
            lr=settings.lr,
            checkpoint=self.scratch / hashlib.sha256(repr(settings).encode()).hexdigest()[:16],
            compile=settings.compile,
        )
        return learner
