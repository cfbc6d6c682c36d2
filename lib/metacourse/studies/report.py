"""A study's results as tables."""

import json
import math
from html import escape
from itertools import zip_longest
from pathlib import Path
from typing import TYPE_CHECKING, Any

from metacourse import results
from metacourse.checks import check_names
from metacourse.intervals import amount, half_width
from metacourse.results import Record
from metacourse.studies.definition import SPLIT
from metacourse.studies.tuning import RATE, WEIGHT
from metacourse.training.files import PathLike

if TYPE_CHECKING:
    from pandas import DataFrame, Series

RESULTS_FILE = "results.json"
# Each column of the tables, and where a record keeps it.
MEASURES = {
    "score": ("test", "mean"),
    "worst_tenth": ("test", "worst_tenth"),
    "calibration_error": ("test", "calibration_error"),
    "log_loss": ("test", "log_loss"),
    "unadapted": ("test_unadapted", "mean"),
    "initial_score": ("train_unadapted", "mean"),
    "initial_loss": ("train_unadapted", "loss"),
    "initial_theil": ("train_unadapted", "theil"),
}


def load(path: PathLike) -> "Results":
    """The results in a study's folder, or in a file copied from there."""
    path = Path(path).expanduser()
    stored = results.read_file(path / RESULTS_FILE if path.is_dir() else path)
    if "title" not in stored:
        raise ValueError(f"{path} holds single runs, not a study. See mc.results.recorded.")
    return Results(stored["title"], stored["runs"])


def recorded(name: str) -> "Results":
    """The results that ship with one of the course's studies."""
    return load(results.recorded_path(name))


class Results:
    """`runs` has a row for each run, and `summary` compares the methods."""

    def __init__(self, title: str, records: list[Record]) -> None:
        import pandas as pd  # slow to import

        self.title, self.records = title, records
        self.grid = list(records[0]["cell"])  # the settings that vary between comparisons
        self.runs = pd.DataFrame(map(_row, records))
        self.other_metrics = list({name: 0 for run in records for name in run.get("test_also", {})})

    def summary(self, measure: str = "score", baseline: str | None = None) -> "DataFrame":
        """Each method's mean over seeds, and its difference from the baseline on the same seeds.

        The baseline is by default the first method. Half-widths are of 95% intervals over seeds.
        Runs that diverged are counted, and left out of the means.
        """
        check_names([measure], [*MEASURES, *self.other_metrics], "measure")
        return self._compare(self.runs[measure], baseline)

    def scores(self, baseline: str | None = None) -> "DataFrame":
        """`summary` of the score. In a study of one seed, its interval is over episodes."""
        summary = self.summary(baseline=baseline)
        tested = self.runs[self.runs["stage"] == "test"]
        within = tested.groupby([*self.grid, "method"], sort=False)["episodes_half_width"].mean()
        own = summary.join(within, on=[*self.grid, "method"])["episodes_half_width"]
        several = summary["seeds"] + summary["diverged"] > 1
        return summary.assign(half_width=summary["half_width"].where(several, own))

    def curves(
        self, measure: str = "score", baseline: str | None = None, split: str = "test"
    ) -> "DataFrame":
        """In a study of policies, `summary` after each number of `updates`.

        `split="train"` is for new tasks of the training kind, where the test's are of another.
        """
        import pandas as pd

        check_names([measure], ["score", "worst_tenth"], "measure")
        check_names([split], ["train", "test"], "split")
        curves = [record.get(split, {}).get("by_update", {}) for record in self.records]
        table = pd.DataFrame(
            [dict(enumerate(each.get(MEASURES[measure][1], []))) for each in curves]
        )
        if table.empty:
            raise ValueError(f"This study has no scores by update on the {split} split.")
        parts = [
            self._compare(table[updates], baseline).assign(updates=updates) for updates in table
        ]
        return pd.concat(parts, ignore_index=True)

    def _compare(self, measured: "Series", baseline: str | None) -> "DataFrame":
        import pandas as pd

        methods = list(dict.fromkeys(self.runs["method"]))
        check_names([baseline := baseline or methods[0]], methods, "method")
        tested, rows = self.runs.assign(value=measured)[self.runs["stage"] == "test"], []
        cells = tested.groupby(self.grid, sort=False) if self.grid else [((), tested)]
        for cell, runs in cells:
            by_seed = runs.pivot(index="seed", columns="method", values="value")
            for method, own in runs.groupby("method", sort=False):
                values, gains = by_seed[method], by_seed[method] - by_seed[baseline]
                rows.append(
                    dict(zip(self.grid, cell, strict=True))
                    | {"method": method}
                    | {name: _if_shared(own[name]) for name in ("inner_lr", "weight")}
                    | {"seeds": values.count(), "diverged": own["diverged"].sum()}
                    | {"mean": values.mean(), "half_width": half_width(values.dropna())}
                    | {"difference": gains.mean()}
                    | {"difference_half_width": half_width(gains.dropna())}
                )
        return pd.DataFrame(rows)

    @property
    def source(self) -> str:
        """The data, the protocol and the budget, in words."""
        tested = [record for record in self.records if "test" in record]
        if not tested:
            return "every run diverged"

        def every(text: str, records: list[Record] = tested) -> str:
            clauses = zip_longest(*(text.format_map(record).split("; ") for record in records))
            return "; ".join(" or ".join(dict.fromkeys(filter(None, x))) for x in clauses)

        trained = [record for record in tested if record["settings"]["steps"]] or tested
        budget = every("{settings[steps]:,} steps of {settings[tasks_per_step]} tasks", trained)
        if budget.count(" or ") > 1:
            steps = sorted(record["settings"]["steps"] for record in trained)
            budget = " to ".join(dict.fromkeys(f"{n:,}" for n in (steps[0], steps[-1]))) + " steps"
        return (
            f"{every('{test[data]}')}; {every('{test[protocol]}')}; "
            f"{every('{test[episodes]:,}')} {tested[0]['test'].get('unit', 'episodes')}; "
            f"{budget}"
        )

    def table(self, baseline: str | None = None) -> "DataFrame":
        """The main measures as text, for reading."""
        first, score = self.records[0], self.scores(baseline)
        table = score[[*self.grid, "method"]].copy()
        for heading, column in (("α", "inner_lr"), ("λ", "weight")):
            if score[column].notna().any():
                table[heading] = score[column].map("{:g}".format).where(score[column].notna(), "")
        percent = first["is_fraction"]
        table[first["metric"] + " (%)" * percent] = _amounts(score, "mean", percent)
        baseline = baseline or first["method"]
        if (rivals := score["method"] != baseline).any():
            table[f"minus {baseline}"] = _amounts(score, "difference", percent)
            table.loc[~rivals, f"minus {baseline}"] = ""
        for name in self.other_metrics:
            table[name + " (%)" * percent] = _amounts(self.summary(name), "mean", percent)
        table["worst tenth"] = _amounts(self.summary("worst_tenth"), "mean", percent)
        if self.runs["calibration_error"].notna().any():
            table["calibration error"] = _amounts(self.summary("calibration_error"), "mean", True)
        if score["diverged"].any():
            table["diverged"] = score["diverged"]
        return table

    def __repr__(self) -> str:
        return f"{self.title}\n{self.table().to_string(index=False)}\n{self.footnote}"

    def _repr_html_(self) -> str:
        table = self.table().to_html(index=False, border=0)
        return f"<p><b>{escape(self.title)}</b></p>{table}<p>{escape(self.footnote)}</p>"

    @property
    def footnote(self) -> str:
        seeds = self.runs.loc[self.runs["stage"] == "test", "seed"].nunique()
        resplit = all(
            run["settings"].get(SPLIT) == run["settings"]["seed"]
            for run in self.records
            if "test" in run
        )
        over = f"{seeds} seeds" + ", each with its own split" * resplit
        spread = (
            f"95% intervals over {over}" if seeds > 1 else "one seed; 95% intervals over episodes"
        )
        return f"{spread}; {self.source}"


def _if_shared(values: "Series") -> float:
    """Where each split was tuned apart, the runs may not agree."""
    return values.iloc[0] if values.nunique() == 1 else math.nan


def _row(record: Record) -> dict[str, Any]:
    def number(part: str, name: str) -> float:
        return record.get(part, {}).get(name, math.nan)

    cell = {
        k: json.dumps(v) if isinstance(v, list | dict | None) else v
        for k, v in record["cell"].items()
    }
    return (
        cell
        | {"method": record["method"], "stage": record["stage"], "seed": record["settings"]["seed"]}
        | {"inner_lr": number("settings", RATE), "weight": number("settings", WEIGHT)}
        | {"diverged": "diverged" in record, "validation": number("validation", "mean")}
        | {measure: number(*place) for measure, place in MEASURES.items()}
        | record.get("test_also", {})
        | {"episodes_half_width": number("test", "half_width")}
        | {"seconds": record["seconds"]}
    )


def _amounts(summary: "DataFrame", column: str, percent: bool) -> list[str]:
    sign, widths = ("", "half_width") if column == "mean" else ("+", "difference_half_width")
    return [
        "none" if math.isnan(mean) else amount(mean, width, percent, sign).removesuffix(" ± inf")
        for mean, width in zip(summary[column], summary[widths], strict=True)
    ]
