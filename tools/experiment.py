"""One recorded run of MAML on Omniglot, and the file that collects such runs."""

import hashlib
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, Literal

import torch

import metacourse as mc
from metacourse.results import Record, read_results, write_results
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
    pooled: bool = False
    training_queries: int = 1
    labels: Literal["shuffled", "fixed"] = "shuffled"
    train_classes: int | None = None
    seed: int = 0
    compile: bool = True


class Logbook:
    """Runs experiments, storing each as it ends and skipping those that `path` already holds."""

    def __init__(self, path: Path, scratch: Path, data: Any = mc.tasks.omniglot) -> None:
        self.path, self.scratch, self.data = path, scratch, data
        self._stored = read_results(path) if path.exists() else []
        self._used: list[Record] = []

    def run(self, settings: Settings, test: bool, ship_to: Path | None = None) -> Record:
        """Train and score on validation. The test split is touched only if `test` is set."""
        record = next((r for r in self._stored if r["settings"] == asdict(settings)), None)
        if record is None or (test and "test" not in record) or (ship_to and not ship_to.exists()):
            self._stored = [other for other in self._stored if other is not record]
            record = self._measure(settings, test, ship_to)
            self._stored.append(record)
            write_results(self.path, self._stored)
        self._used.append(record)
        return record

    def drop_unused(self) -> None:
        """Forget runs that an edit of the recipe has left behind."""
        write_results(self.path, [record for record in self._stored if record in self._used])

    def _measure(self, settings: Settings, test: bool, ship_to: Path | None) -> Record:
        print(settings, flush=True)
        held_out: Splits = self.data()
        train: Tasks = self.data(
            queries=settings.training_queries,
            labels=settings.labels,
            train_classes=settings.train_classes,
        ).train
        learner = self._train(settings, train)
        if ship_to:
            mc.save(learner, ship_to)
        unadapted = mc.MAML(learner.model, inner_steps=0, transductive=settings.transductive)
        scores = {
            "train_unadapted": mc.evaluate(unadapted, train, EPISODES // 4),
            "validation": mc.evaluate(learner, held_out.validation, EPISODES),
        }
        if test:
            scores["test"] = mc.evaluate(learner, held_out.test, EPISODES)
        print(*scores.values(), sep="\n", flush=True)
        summaries = {name: _summary(score) for name, score in scores.items()}
        return {"settings": asdict(settings), "torch": torch.__version__, **summaries}

    def _train(self, settings: Settings, tasks: Tasks) -> mc.MAML:
        torch.manual_seed(settings.seed)
        learner = mc.MAML(
            mc.models.Conv4(5, settings.filters, settings.pooled),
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


def _summary(score: mc.Score) -> dict[str, Any]:
    return {
        "mean": round(score.mean, 5),
        "half_width": round(score.half_width, 5),
        "episodes": len(score.values),
        "data": score.data,
        "protocol": f"{score.protocol}; {score.modes[0]}",
    }
