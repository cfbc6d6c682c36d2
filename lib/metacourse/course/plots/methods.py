"""Many methods of one study: their scores beside published ones, their curves and their costs."""

import textwrap
from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np
from matplotlib.figure import Figure

from metacourse.checks import check_names
from metacourse.course.plots.canvas import plain
from metacourse.course.style import colour
from metacourse.results import Record
from metacourse.studies import Results
from metacourse.training.loop import VALIDATION_EPISODES

if TYPE_CHECKING:
    from pandas import DataFrame


def beside_published(
    results: Results, published: "DataFrame", methods: Sequence[str] | None = None
) -> Figure:
    """Each method's score, and the `mean` that `published` has for it, if any."""
    rows = results.scores().set_index("method")
    check_names(methods := methods or [*rows.index], rows.index, "method")
    figure = Figure(figsize=(7, 1.9 + 0.3 * len(methods)))
    ax = figure.subplots()
    for place, method in enumerate(methods):
        mean, width = 100 * rows.loc[method, ["mean", "half_width"]]
        ax.errorbar(mean, place, xerr=width, fmt="o", color=colour(method), ms=5)
        ax.annotate(
            f"{mean:.1f}", (mean, place), (0, 5), textcoords="offset points", ha="center", size=8
        )
        if method in published.index:
            ax.plot(published.loc[method, "mean"], place, "D", mfc="white", mec="black", ms=5)
    ax.plot([], [], "o", color="black", label="ours")
    ax.plot([], [], "D", mfc="white", mec="black", ms=5, label="published")
    ax.set_yticks(range(len(methods)), [plain(method) for method in methods])
    ax.set(ylim=(len(methods) - 0.5, -0.9), xlabel="test accuracy (%)")
    ax.set_title(plain(results.title))
    ax.grid(axis="y")
    ax.legend(loc="upper left", bbox_to_anchor=(1, 1))
    return _signed(figure, results, methods)


def validation_curves(results: Results, *panels: Sequence[str]) -> Figure:
    """One panel for each list of methods. A band spans the seeds."""
    figure = Figure(figsize=(7, 3.7))
    axes = figure.subplots(1, len(panels), sharey=True, squeeze=False)[0]
    for ax, methods in zip(axes, panels, strict=True):
        for place, method in enumerate(methods):
            curves = [run["validation_curve"] for run in _tested(results, method)]
            steps, means = curves[0]["steps"], 100 * np.array([curve["mean"] for curve in curves])
            look = {"color": colour(method), "marker": "os^DvP*"[place % 7], "ms": 4, "lw": 1.5}
            ax.plot(steps, means.mean(0), label=plain(method), **look)
            ax.fill_between(steps, means.min(0), means.max(0), fc=colour(method), alpha=0.15)
        ax.set(xlabel="meta-training step", xlim=(0, None))
        ax.legend(fontsize=8)
    axes[0].set_ylabel(f"accuracy on {VALIDATION_EPISODES} validation episodes (%)")
    figure.suptitle(plain(results.title), size=11)
    shown = _tested(results, panels[0][0])
    seeds = "One seed" if len(shown) == 1 else f"Mean and range of {len(shown)} seeds"
    figure.supxlabel(plain(f"{seeds}; {shown[0]['validation']['data']}."), size=8)
    return figure


def cost_map(results: Results) -> Figure:
    """Each method's score, beside the processor time of its training and of one new task."""
    rows = results.scores().sort_values("mean", ascending=False).set_index("method")
    figure = Figure(figsize=(7, 1.7 + 0.22 * len(rows)))
    axes = figure.subplots(1, 3, sharey=True)
    for place, method in enumerate(rows.index):
        runs, shade = _tested(results, method), colour(method)
        if "training_core_seconds" not in runs[0]:
            raise ValueError("Costs are recorded only for unbroken runs on a CPU.")
        mean, width = 100 * rows.loc[method, ["mean", "half_width"]]
        axes[0].errorbar(mean, place, xerr=width, fmt="o", color=shade, ms=4)
        axes[0].text(mean + width + 2, place, f"{mean:.1f}", va="center", size=7)
        minutes, ms = np.mean([*map(_costs, runs)], 0)
        for ax, cost in zip(axes[1:], (minutes, ms), strict=True):
            ax.bar_label(ax.barh(place, cost, 0.6, color=shade), fmt="%.1f", padding=2, size=7)
    axes[0].set_yticks(range(len(rows)), [plain(method) for method in rows.index], size=9)
    axes[0].set_ylim(len(rows) - 0.4, -0.6)
    axes[0].grid(axis="y")
    labels = "test accuracy (%)", "training\n(minutes of a core)", "adapting and answering\n(ms)"
    for ax, label in zip(axes, labels, strict=True):
        ax.set_xlabel(label, size=9)
        ax.margins(x=0.25)
    figure.suptitle(plain(results.title), size=11)
    return _signed(figure, results, [*rows.index])


def _costs(run: Record) -> tuple[float, float]:
    """Minutes of training, less what its validation curve took, and milliseconds an episode."""
    each = run["test_core_seconds"] / run["test"]["episodes"]
    watching = VALIDATION_EPISODES * each * len(run.get("validation_curve", {}).get("steps", ()))
    return (run["training_core_seconds"] - watching) / 60, 1000 * each


def _tested(results: Results, method: str) -> list[Record]:
    check_names([method], results.runs["method"].unique(), "method")
    return [run for run in results.records if run["method"] == method and "test" in run]


def _signed(figure: Figure, results: Results, methods: Sequence[str]) -> Figure:
    shown = Results(results.title, [run for run in results.records if run["method"] in methods])
    figure.supxlabel(plain(textwrap.fill(f"Ours: {shown.footnote}.", 115)), size=8)
    return figure
