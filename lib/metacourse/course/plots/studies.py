"""A study's methods beside its baseline."""

import math
import textwrap
from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from metacourse.checks import check_names
from metacourse.course.plots.canvas import plain
from metacourse.course.style import colour
from metacourse.intervals import amount
from metacourse.studies import Results

NAMES = {
    "worst_tenth": "worst tenth of tasks",
    "calibration_error": "calibration error",
    "log_loss": "log loss",
    "unadapted": "score before adapting",
    "initial_score": "score before adapting",
    "initial_loss": "mean initial loss",
    "initial_theil": "Theil of initial losses",
}


def comparison(
    results: Results,
    methods: Sequence[str] | None = None,
    measures: Sequence[str] = ("score", "worst_tenth"),
    baseline: str | None = None,
) -> Figure:
    """Each method's paired difference from the baseline, with one panel for each measure."""
    if results.grid:
        raise ValueError("This figure is for a study without a [grid]. See results.summary().")
    known = list(results.runs["method"].unique())
    baseline = baseline or known[0]
    check_names([*(methods or ()), baseline], known, "method")
    check_names(measures, ["score", *NAMES, *results.other_metrics], "measure")
    shown = [name for name in methods or known if name != baseline]
    if not shown or not measures:
        raise ValueError(f"A comparison needs a measure, and a method other than {baseline!r}.")
    figure = Figure(figsize=(7, 2.15 + 0.27 * len(shown)))
    axes = figure.subplots(1, len(measures), sharey=True, squeeze=False)[0]
    for ax, measure in zip(axes, measures, strict=True):
        _panel(ax, results, shown, measure, baseline)
    axes[0].set_yticks(range(len(shown)), [plain(name) for name in shown])
    axes[0].set_ylim(len(shown) - 0.4, -0.6)
    figure.suptitle(plain(results.title), size=11)
    figure.supxlabel(plain(textwrap.fill(f"Paired differences; {results.footnote}.", 110)), size=8)
    return figure


def _panel(ax: Axes, results: Results, shown: list[str], measure: str, baseline: str) -> None:
    first, rows = results.records[0], results.summary(measure, baseline).set_index("method")
    if not rows.loc[baseline, "seeds"]:
        raise ValueError(f"No run of the baseline, {baseline!r}, has a {measure}.")
    scored = measure in (
        "score",
        "worst_tenth",
        "unadapted",
        "initial_score",
        *results.other_metrics,
    )
    percent = measure == "calibration_error" or (scored and first["is_fraction"])
    for place, name in enumerate(shown):
        gain, width = rows.loc[name, ["difference", "difference_half_width"]] * (1 + 99 * percent)
        bounded = math.isfinite(width)
        ax.errorbar(gain, place, xerr=width if bounded else None, fmt="o", color=colour(name))
        # Neither a missing interval nor a mean over the survivors may pass for a sure result.
        diverged = rows.loc[name, "diverged"]
        if notes := [f"{diverged} diverged"] * bool(diverged) + ["no interval"] * (not bounded):
            ax.text(0.01, place - 0.2, ", ".join(notes), size=7, transform=ax.get_yaxis_transform())
    ax.axvline(0, color=colour(baseline), linewidth=1.2)
    ax.xaxis.set_major_locator(MaxNLocator(4 if np.ptp(ax.get_xlim()) > 0.01 else 2))  # long labels
    ax.grid(axis="y")
    mean, width = rows.loc[baseline, ["mean", "half_width"]]
    name = first["metric"] if measure == "score" else NAMES.get(measure, measure)
    level = amount(mean, width, percent) + "%" * percent
    ax.set_title(plain(f"{name}\n{baseline}: {level}"), size=10)
    label = f"minus {baseline}" + " (points)" * percent
    if not measure.startswith("initial"):
        label += "\nbetter →" if scored and first["higher_is_better"] else "\n← better"
    ax.set_xlabel(plain(label), size=9)
