"""Results of runs that are too long for a chapter. `make record ARGS=NAME` makes them."""

import json
from pathlib import Path
from typing import Any

from metacourse.atomic import write_atomically
from metacourse.shipped import shipped_file
from metacourse.training import Score
from metacourse.version import __version__

FORMAT = 1
Record = dict[str, Any]  # one run: its "settings", its scores, its data and its protocol


def recorded(name: str) -> list[Record]:
    """The runs of a result that ships with the course."""
    return read_results(recorded_path(name))


def recorded_path(name: str) -> Path:
    return shipped_file("results", name, "recorded result")


def read_file(path: Path) -> dict[str, Any]:
    try:
        stored = json.loads(path.read_bytes())
        newer = stored["format"] > FORMAT
    except (KeyError, TypeError, ValueError) as error:
        raise ValueError(f"{path} is damaged, or is not a file of results.") from error
    if newer:
        raise ValueError(f"{path} has results of format {stored['format']}. Upgrade metacourse.")
    return stored


def read_results(path: Path) -> list[Record]:
    return read_file(path)["runs"]


def write_results(path: Path, runs: list[Record], **about: str) -> None:
    """One run a line, so that a change to one run is a change to one line."""
    head = json.dumps({"format": FORMAT, "library": __version__, **about})
    lines = ",\n".join(map(json.dumps, runs))
    write_atomically(path, f'{head[:-1]}, "runs": [\n{lines}\n]}}\n'.encode())


def score_record(score: Score) -> dict[str, Any]:
    numbers = {"mean": score.mean, "half_width": score.half_width, "worst_tenth": score.worst_tenth}
    if score.calibration is not None:
        numbers["calibration_error"] = score.calibration.error
        numbers["log_loss"] = score.calibration.log_losses.mean()
    return {name: float(f"{value:.6g}") for name, value in numbers.items()} | {
        "episodes": len(score.values),
        "data": score.data,
        "protocol": f"{score.protocol}; {score.modes[0]}",
    }


def curve_record(scores: list[Score]) -> dict[str, Any]:
    """A policy's last score, and under "by_update" the numbers of each."""
    records = [*map(score_record, scores)]
    numbers = {key: [each[key] for each in records] for key in ("mean", "worst_tenth")}
    return records[-1] | {"by_update": numbers, "unit": scores[-1].unit}


def summary(record: Record) -> str:
    """A run's test accuracy, with its training budget, data and protocol."""
    test, settings = record["test"], record["settings"]
    return (
        f"{100 * test['mean']:.1f} ± {100 * test['half_width']:.1f}% after {settings['steps']:,} "
        f"steps of {settings['tasks_per_step']} tasks (95% interval, {test['episodes']:,} "
        f"episodes; {test['data']}; {test['protocol']})"
    )
