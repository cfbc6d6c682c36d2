"""How luck and tuning pass for a gain, and a paper's gains beside ours."""

import textwrap
from collections.abc import Mapping, Sequence
from itertools import cycle
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import NullLocator
from torch import Tensor

from metacourse.course.plots.canvas import array, plain, quick_axes
from metacourse.course.style import BLUE, VERMILION, colour
from metacourse.intervals import half_width
from metacourse.studies import Results
from metacourse.training import Score


def seed_scores(scores: Sequence[Score]) -> Figure:
    """One method's runs, each with its interval over episodes, and their interval over seeds."""
    means, widths = 100 * np.array([(score.mean, score.half_width) for score in scores]).T
    figure = Figure(figsize=(7, 3.2))
    ax = figure.subplots()
    low, high = means.mean() + np.array([-1, 1]) * half_width(means)
    ax.axhspan(low, high, color="#E5E5E5", label="the method:\n95% interval\nover seeds")
    label = "one run:\n95% interval\nover episodes"
    ax.errorbar(range(len(means)), means, widths, fmt="o", color=colour("MAML"), label=label)
    ax.set(xlabel="seed", ylabel="test accuracy (%)", xticks=range(len(means)))
    first = scores[0]
    ax.set_title(plain(f"{first.data}\n{first.protocol}, {len(first.values):,} episodes"), size=10)
    ax.legend(loc="upper left", bbox_to_anchor=(1, 1), labelspacing=1.2)
    return figure


def false_gains(reported: Tensor, repeated: Tensor, reach: float) -> Figure:
    """Simulated papers' gains for a method that does nothing, from −`reach` to `reach` points."""
    figure, ax = quick_axes(3.2, left=0.09, bottom=0.16)
    edges = np.linspace(-reach, reach, 61)
    for name, gains, shade in (
        ("as reported", array(reported), VERMILION),
        ("repeated with new seeds", array(repeated), BLUE),
    ):
        shares = 100 * np.histogram(gains, edges)[0] / len(gains)
        label = f"{name}:\n{gains.mean():+z.1f} on average"
        ax.stairs(shares, edges, fill=True, alpha=0.6, color=shade, label=label)
    ax.axvline(0, color="black", linewidth=1)
    ax.set(xlabel="best variant minus baseline (points)", ylabel="share of papers (%)")
    ax.set_title("Simulated: no variant is any better than the baseline", y=1)
    ax.legend(loc="upper left", fontsize=9)
    return figure


def tries(results: Results) -> Figure:
    """Each tuning try's validation accuracy against its inner rate."""
    tried = results.runs.query("stage == 'tuning'").sort_values("inner_lr")
    figure = Figure(figsize=(7, 3.5))
    ax = figure.subplots()
    for place, method in enumerate(results.runs["method"].unique()):
        own = tried[tried["method"] == method]
        look: dict[str, Any] = {
            "color": colour(method),
            "marker": "os^Dv"[place % 5],
            "linewidth": 1.2,
        }
        by_weight = [*own.groupby("weight", dropna=False)][::-1]
        for (weight, runs), fill in zip(by_weight, cycle(["full", "left", "none"])):
            label = plain(method) + ("" if np.isnan(weight) else f", λ = {weight:g}")
            ax.plot(runs["inner_lr"], 100 * runs["validation"], label=label, fillstyle=fill, **look)
    rates = tried["inner_lr"].unique()
    ax.set(xscale="log", xlabel="inner rate α", ylabel="validation accuracy (%)")
    ax.set_xticks(rates, [f"{rate:.2g}" for rate in rates])
    ax.xaxis.set_minor_locator(NullLocator())
    ax.legend(loc="upper left", bbox_to_anchor=(1, 1), fontsize=9)
    run = next(run for run in results.records if run["stage"] == "tuning")
    score, steps = run["validation"], run["settings"]["steps"]
    ax.set_title(plain(results.title))
    note = f"One seed, {steps:,} steps; {score['episodes']:,} episodes, each point about"
    figure.supxlabel(f"{note} ± {100 * score['half_width']:.1f} (95%).", size=8)
    return figure


def claimed_gains(claims: Mapping[str, tuple[float, float, float]], note: str) -> Figure:
    """For each claim, in points: the paper's gain, ours, and our half-width.

    The words before a name's first " − " set its colour.
    """
    figure = Figure(figsize=(7, 1.5 + 0.36 * len(claims)))
    ax = figure.subplots()
    for place, (name, (claimed, gain, width)) in enumerate(claims.items()):
        bounded, shade = np.isfinite(width), colour(name.split(" − ")[0])
        ax.errorbar(gain, place, xerr=width if bounded else None, fmt="o", color=shade)
        ax.plot(claimed, place, "D", mfc="white", mec="black", ms=5)
        if not bounded:
            ax.text(gain, place - 0.25, "one seed", size=7, ha="center")
    ax.plot([], [], "o", color="black", label="ours")
    ax.plot([], [], "D", mfc="white", mec="black", ms=5, label="the paper's")
    ax.axvline(0, color="black", linewidth=1)
    ax.set_yticks(range(len(claims)), [plain(name) for name in claims], size=9)
    ax.set(ylim=(len(claims) - 0.4, -0.7), xlabel="gain (points)")
    ax.grid(axis="y")
    figure.legend(loc="outside upper right", ncols=2)
    figure.supxlabel(plain(textwrap.fill(note, 115)), size=8)
    return figure
