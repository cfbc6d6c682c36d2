"""Does a schedule that the controller found serve on another split, with another seed?

Splits share their six domains, so the schedule may have met the new test domains in its own
training or validation. That can only favour it.
"""

import time
from pathlib import Path
from statistics import geometric_mean

import metacourse as mc
from metacourse.results import Record, recorded, score_record, write_results


def record_transfer(results: Path) -> None:
    """Each winner of the study `controls` goes to the next seed. Nothing is selected again."""
    searched = [run for run in recorded("controls") if run["method"] == "controller"]
    records = [run | {"method": "searched here"} for run in searched]
    for source, target in zip(searched[-1:] + searched[:-1], searched, strict=True):
        found = source["search"]
        schedule = found["scales"][: found["best_epoch"] + 1]
        mean = {group: geometric_mean(each[group] for each in schedule) for group in schedule[0]}
        for method, scales in {
            "another's schedule": schedule,
            "its mean over time": [mean] * len(schedule),
            "its choices, no scales": [{}] * len(schedule),
        }.items():
            records.append(_replay(target, found["choices"], scales) | {"method": method})
    write_results(results, records, title="Reusing a search's winner")


def _replay(target: Record, choices: Record, scales: list[dict[str, float]]) -> Record:
    seed, start = target["settings"]["seed"], time.monotonic()
    tasks = mc.tasks.intents(split=seed)
    *_, learner = mc.gre_metl.train(mc.ranking.Ranker, tasks.train, choices, scales, seed=seed)
    kept = {
        key: target[key] for key in ("cell", "stage", "metric", "is_fraction", "higher_is_better")
    }
    settings = {"data.split": seed, "seed": seed, "steps": 5 * len(scales), "tasks_per_step": 5}
    test = score_record(mc.evaluate(learner, tasks.test, target["test"]["episodes"]))
    return kept | {
        "settings": settings,
        "test": test,
        "seconds": round(time.monotonic() - start, 1),
    }
