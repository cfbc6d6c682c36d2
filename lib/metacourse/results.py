"""Results of runs that are too long for a chapter. `make record ARGS=NAME` makes them."""

import json
from pathlib import Path
from typing import Any

from metacourse.atomic import write_atomically
from metacourse.shipped import shipped_path
from metacourse.version import __version__

FORMAT = 1
Record = dict[str, Any]  # one run: its "settings", its scores, its data and its protocol


def recorded(name: str) -> list[Record]:
    """The runs of a result that ships with the course."""
    paths = {path.stem: path for path in shipped_path("results").glob("*.json")}
    if name not in paths:
        raise ValueError(f"No recorded result is called {name!r}. Choose from {sorted(paths)}.")
    return read_results(paths[name])


def read_results(path: Path) -> list[Record]:
    stored = json.loads(path.read_bytes())
    if stored["format"] > FORMAT:
        raise ValueError(f"{path} has results of format {stored['format']}. Upgrade metacourse.")
    return stored["runs"]


def write_results(path: Path, runs: list[Record]) -> None:
    stored = {"format": FORMAT, "library": __version__, "runs": runs}
    write_atomically(path, (json.dumps(stored, indent=1) + "\n").encode())


def summary(record: Record) -> str:
    """A run's test accuracy, with its training budget, data and protocol."""
    test, settings = record["test"], record["settings"]
    return (
        f"{100 * test['mean']:.1f} ± {100 * test['half_width']:.1f}% after {settings['steps']:,} "
        f"steps of {settings['tasks_per_step']} tasks (95% interval, {test['episodes']:,} "
        f"episodes; {test['data']}; {test['protocol']})"
    )
