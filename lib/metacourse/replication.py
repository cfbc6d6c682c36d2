"""Our recorded results beside each cell of the papers' tables."""

import re
from functools import cache
from typing import TYPE_CHECKING, Any, NamedTuple

from metacourse import papers, studies
from metacourse.shipped import shipped_path
from metacourse.studies.definition import Arm, Settings, Study, read_study

if TYPE_CHECKING:
    from pandas import DataFrame


class Sources(NamedTuple):
    paper_size: tuple[str, ...]  # the first that has a cell's method repeats it
    recorded: tuple[str, ...]  # each that has it gives a row


NO_CONVOLUTIONS = Sources(("taml-table-1-no-conv",), ("no-convolution",))
SOURCES = {
    ("TAML", 1): Sources(("taml-table-1", "borrowed-omniglot"), ("shuffled-labels", "methods")),
    ("TAML", 2): Sources(
        ("taml-table-2", "borrowed-omniglot"), ("twenty-way", "paper-size-20-way")
    ),
    ("TAML", 3): Sources(
        (
            "taml-table-3-one-shot",
            "taml-table-3-five-shot",
            "taml-table-3-20-way",
            "borrowed-mini-imagenet",
        ),
        ("mini-imagenet", "mini-imagenet-5-shot"),
    ),
    ("GRE-METL", 1): Sources(("gre-metl-table-1",), ("intents",)),
    ("GRE-METL", 2): Sources(("gre-metl-table-2",), ("mq2008",)),
    ("GRE-METL", 3): Sources(("gre-metl-table-3",), ("resnet",)),
    ("GRE-METL", 4): Sources(("gre-metl-table-4", "gre-metl-table-4-attributes"), ("animals",)),
}

Cell = dict[str, Any]  # a row of `papers.tables()`
_study, _results = cache(read_study), cache(studies.recorded)


def table() -> "DataFrame":
    """`papers.tables()` with a row for each of our results, or one without where we have none.

    `ours` and `half_width` are in percent, from the recorded `study`, whose data and budget are in
    `source`. `paper_size` is the study that repeats the cell, and `core_hours` an estimate for one
    of its runs.
    """
    import pandas as pd  # slow to import

    rows = [
        cell | {"paper_size": at_paper_size(cell)[0].name} | ours
        for cell in papers.tables().to_dict("records")
        for ours in _ours(cell) or [{}]
    ]
    costs = pd.read_csv(shipped_path("paper-costs.csv"))
    return pd.DataFrame(rows).merge(costs, "left", ["paper", "table", "setting", "method"])


def at_paper_size(cell: Cell) -> tuple[Study, Arm]:
    return next(
        (study, arm)
        for study in map(_study, _sources(cell).paper_size)
        for arm in study.arms
        if _repeats(cell, arm.method, arm.settings)
    )


def _ours(cell: Cell) -> list[dict[str, Any]]:
    found = []
    for name in _sources(cell).recorded:
        whole = _results(name)
        runs = [run for run in whole.records if _repeats(cell, run["method"], run["settings"])]
        if runs:
            own = studies.Results(whole.title, runs)
            other = cell["setting"] in own.other_metrics
            row = (own.summary(cell["setting"]) if other else own.scores()).iloc[0]
            numbers = {"ours": 100 * row["mean"], "half_width": 100 * row["half_width"]}
            found.append(numbers | {"study": name, "source": own.footnote})
    return found


def _sources(cell: Cell) -> Sources:
    plain = "no convolutions" in cell["setting"]
    return NO_CONVOLUTIONS if plain else SOURCES[cell["paper"], cell["table"]]


def _repeats(cell: Cell, method: str, settings: Settings) -> bool:
    asked = re.match(r"\d+-way \d+-shot", cell["setting"])
    size = f"{settings.get('data.ways', 5)}-way {settings.get('data.shots', 1)}-shot"
    return method == cell["method"] and (asked is None or asked[0] == size)
