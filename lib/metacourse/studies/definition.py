"""A study's TOML file, read into one arm for each method in each cell of its grid."""

import itertools
import json
import math
import tomllib
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from metacourse.checks import check_names, one_of, positive, whole
from metacourse.shipped import shipped_path
from metacourse.training.files import PathLike

Settings = dict[str, Any]  # flat, such as {"learner.inner_lr": 0.5}
Source = PathLike | Mapping[str, Any]

PARTS = ("data", "model", "learner", "regularizer")  # each has a name, and its own arguments
TABLES = (*PARTS, "training", "tuning")
KEYS = ("name", "title", "seeds", "episodes", "resplit", "adaptation_steps", "grid", "methods")
TUNING_KEYS = ("inner_lr", "weight", "steps")
SPLIT = "data.split"
MOST_BYTES, MOST_RUNS = 2**20, 100_000


@dataclass(frozen=True)
class Arm:
    """One method in one cell of the grid."""

    method: str
    cell: Settings
    settings: Settings
    inner_lrs: list[float]  # to try on validation
    weights: list[float]
    tuning_steps: int | None
    seeds: range  # to be tested


@dataclass(frozen=True)
class Study:
    name: str
    title: str
    seeds: int
    episodes: int
    adaptation_steps: int | None  # to which a policy is measured
    arms: list[Arm]  # in each cell, the first is the baseline
    tries: int  # the runs on validation that each arm is due: as many as the largest search needs

    def only(self, methods: Collection[str]) -> "Study":
        """Just these methods, with the runs that they would have in the whole study."""
        known = [*dict.fromkeys(arm.method for arm in self.arms)]
        if isinstance(methods, str) or not methods:
            raise ValueError(f"methods must be a list of names, such as {known[:1]}.")
        check_names(methods, known, "method")
        return replace(self, arms=[arm for arm in self.arms if arm.method in methods])


def shipped_studies() -> dict[str, Path]:
    """Those at a CPU's size, which have recorded results, and then those at the papers' size."""
    folder = shipped_path("studies")
    paths = [*sorted(folder.glob("*.toml")), *sorted(folder.glob("paper-size/*.toml"))]
    return {path.stem: path for path in paths}


def read_study(source: Source) -> Study:
    """From a shipped study's name, a file, or a dictionary of the same form."""
    if isinstance(source, Mapping):
        return _study(_plain(source), "study")
    path = shipped_studies().get(str(source)) or Path(source).expanduser()
    if not path.is_file():
        raise FileNotFoundError(
            f"{source} is neither a file nor one of the course's studies: "
            f"{', '.join(shipped_studies())}."
        )
    if path.stat().st_size > MOST_BYTES:
        raise ValueError(f"{path} is too large for a study, which has at most 1 MB.")
    try:
        return _study(_plain(tomllib.loads(path.read_text(encoding="utf-8-sig"))), path.stem)
    except UnicodeDecodeError as error:
        raise ValueError(f"{path} is not UTF-8 text. Save it in that encoding.") from error
    except ValueError as error:
        raise ValueError(f"{path}: {error}") from error


def section(settings: Settings, table: str) -> Settings:
    """The keys of one table, without its name in front."""
    start = f"{table}."
    return {key.removeprefix(start): v for key, v in settings.items() if key.startswith(start)}


def _plain(tables: Mapping[str, Any]) -> dict[str, Any]:
    """As results will store it."""

    def as_list(value: Any) -> Any:
        if hasattr(value, "tolist"):
            return value.tolist()
        raise ValueError(
            f"A study holds text, numbers and lists, not {value!r}. Give an object of your own "
            'a name, and pass it as own={"name": ...}.'
        )

    return json.loads(json.dumps(dict(tables), default=as_list))


def _study(tables: dict[str, Any], name: str) -> Study:
    check_names(tables, [*KEYS, *TABLES], "key")
    name = str(tables.get("name", name))
    if Path(name).name != name or name in ("", ".."):
        raise ValueError(f"name must be fit to name a file, unlike {name!r}.")
    shared = _settings({k: v for k, v in tables.items() if k in TABLES}, "the study")
    methods = _table(tables.get("methods", {}), "methods")
    if not methods:
        raise ValueError("A study needs at least one method, such as [methods.MAML].")
    changes = {k: _settings(_table(v, f"methods.{k}"), f"method {k!r}") for k, v in methods.items()}
    grid = _settings(_table(tables.get("grid", {}), "grid"), "[grid]")
    for key, values in grid.items():
        _check_list(f"grid.{key}", values)
    seeds = positive("seeds", tables.get("seeds", 5))
    _check_size(math.prod(map(len, grid.values())) * len(methods) * seeds)
    axes = [_axis(key, values) for key, values in grid.items()]
    cells = [{k: v for x in each for k, v in x.items()} for each in itertools.product(*axes)]
    tested = range(1, seeds + 1)
    arms = [_arm(name, cell, shared, changes[name], tested) for cell in cells for name in methods]
    if one_of("resplit", tables.get("resplit", False), False, True):
        arms = [part for arm in arms for part in _one_for_each_split(arm)]
    episodes = positive("episodes", tables.get("episodes", 600))
    updates = tables.get("adaptation_steps")
    updates = None if updates is None else whole("adaptation_steps", updates)
    most = max(max(1, len(arm.inner_lrs)) + max(0, len(arm.weights) - 1) for arm in arms)
    tries = most if most > 1 else 0
    _check_size(sum(tries + len(arm.seeds) for arm in arms))
    return Study(name, str(tables.get("title", name)), seeds, episodes, updates, arms, tries)


def _axis(key: str, values: list[Any]) -> list[Settings]:
    """One list of the grid. In place of names it may hold tables, whose keys go together."""
    table, _, name = key.partition(".")
    if name != "name":
        return [{key: value} for value in values]
    choices = [dict(_entries({table: value})) for value in values]
    if any(choice.keys() != choices[0].keys() for choice in choices):
        raise ValueError(f"Every table in grid.{table} must have the same keys.")
    return choices


def _one_for_each_split(arm: Arm) -> Iterator[Arm]:
    """Each is tuned apart, since one split's validation data is another's test."""
    if SPLIT in arm.settings:
        raise ValueError(f"With resplit, each seed is its own {SPLIT}. Remove one of the two.")
    for seed in arm.seeds:
        yield replace(arm, settings=arm.settings | {SPLIT: seed}, seeds=range(seed, seed + 1))


def _arm(method: str, cell: Settings, shared: Settings, change: Settings, seeds: range) -> Arm:
    if shared.get("learner.name") == "search" != change.get("learner.name", "search"):
        shared = _without(shared, "learner")  # a search's settings suit no other learner
    if change.get("learner.name") == "search":
        shared = _without(_without(shared, "training"), "tuning")  # it has its own
    settings = shared | cell | change
    tuning = section(settings, "tuning")
    check_names(tuning, TUNING_KEYS, f"key in the tuning of {method!r}")
    settings = _without(settings, "tuning")
    if settings.get("regularizer.name") == "none":
        if change.get("regularizer.name") == "none":
            check_names(section(change, "regularizer"), ["name"], "key beside none")
        settings = _without(settings, "regularizer")
    if "regularizer.name" not in settings and "tuning.weight" not in change:
        tuning.pop("weight", None)  # the shared list is for those methods that have a λ
    for key, target in (("inner_lr", "learner.inner_lr"), ("weight", "regularizer.weight")):
        if target in cell | change and f"tuning.{key}" not in change:
            tuning.pop(key, None)  # the more particular setting wins
        if tuning.get(key, []) == []:
            continue
        if target in change or (target in shared and f"tuning.{key}" not in change):
            raise ValueError(f"{method!r} has both {target} and tuning.{key}. Remove one.")
        _check_list(f"tuning.{key}", tuning[key])
        if not all(type(value) in (int, float) and 0 <= value < math.inf for value in tuning[key]):
            raise ValueError(f"tuning.{key} must list numbers, 0 or more, not {tuning[key]!r}.")
    rates, weights = (sorted(map(float, tuning.get(key, []))) for key in ("inner_lr", "weight"))
    steps = positive("tuning.steps", tuning["steps"]) if "steps" in tuning else None
    untrained = settings.get("training.steps") == 0
    return Arm(method, cell, settings, rates, weights, None if untrained else steps, seeds)


def _without(settings: Settings, table: str) -> Settings:
    return {key: value for key, value in settings.items() if not key.startswith(f"{table}.")}


def _settings(tables: Mapping[str, Any], where: str) -> Settings:
    check_names(tables, TABLES, f"key in {where}")
    return dict(_entries(tables))


def _entries(tables: Mapping[str, Any]) -> Iterator[tuple[str, Any]]:
    for table, entries in tables.items():
        if table in PARTS and not isinstance(entries, Mapping):
            entries = {"name": entries}  # learner = "MetaSGD"
        for key, value in _table(entries, table).items():
            yield f"{table}.{key}", value


def _table(value: Any, name: str) -> Mapping[str, Any]:
    if not isinstance(value, Mapping):
        raise ValueError(f"{name} must be a table, [{name}], not {value!r}.")
    return value


def _check_list(name: str, values: Any) -> None:
    if not isinstance(values, list) or not values:
        raise ValueError(f"{name} must be a list of values, not {values!r}.")
    if len(set(map(repr, values))) < len(values):
        raise ValueError(f"{name} lists a value twice.")


def _check_size(runs: int) -> None:
    if runs > MOST_RUNS:
        raise ValueError(f"This study has {runs:,} runs or more, and the limit is {MOST_RUNS:,}.")
