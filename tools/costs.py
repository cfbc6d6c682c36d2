"""Estimates what one run of each of the TAML paper's cells costs at full size, on one core."""

import time
from functools import cache

import torch

import metacourse as mc
from metacourse.replication import Cell, at_paper_size
from metacourse.studies.definition import Settings
from metacourse.studies.parts import build_tasks
from metacourse.studies.supervised import SupervisedTrial
from metacourse.studies.tuning import stages
from metacourse.training.run import Run
from tools.pairs import ROOT, write_text

# The pixels do not change the time, so no data is needed.
SAME_SHAPES = {
    "omniglot": cache(mc.tasks.glyphs),
    "mini_imagenet": cache(lambda **options: mc.tasks.emblems(size=84, **options)),
}
TASKS_TIMED = {"omniglot": 8, "mini_imagenet": 2}

_seconds: dict[str, float] = {}


def record_costs() -> None:
    torch.set_num_threads(1)
    cells = mc.papers.tables().query("paper == 'TAML'")[["paper", "table", "setting", "method"]]
    cells = cells.drop_duplicates()
    hours = [float(f"{core_hours(cell):.2g}") for cell in cells.to_dict("records")]
    path = ROOT / "data" / "paper-costs.csv"
    write_text(path, cells.assign(core_hours=hours).to_csv(index=False, lineterminator="\n"))


def core_hours(cell: Cell) -> float:
    """From one uncompiled step on a few tasks. Tuning and scoring are left out."""
    study, arm = at_paper_size(cell)
    count = TASKS_TIMED[arm.settings["data.name"]]
    if (kind := _kind(arm.settings)) not in _seconds:
        request = next(stages(arm, study))[0]
        request = request._replace(
            settings=request.settings | {"training.steps": 1, "training.tasks_per_step": count}
        )
        trial = SupervisedTrial(study, request, {}, build_tasks(request.settings, SAME_SHAPES, {}))
        with Run(trial.learner, trial.splits.train, trial.plan).stepping(False) as take_step:
            start = time.process_time()
            take_step()
            _seconds[kind] = (time.process_time() - start) / count
    tasks = arm.settings["training.steps"] * arm.settings["training.tasks_per_step"]
    return _seconds[kind] * tasks / 3600


def _kind(settings: Settings) -> str:
    """What decides a step's cost. Entropy and every index add the same pass at θ, and L2 none."""
    plain = {key: value for key, value in settings.items() if not key.startswith("regularizer.")}
    return repr([plain, settings.get("regularizer.name", "L2") == "L2"])
