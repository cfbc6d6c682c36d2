"""What a search tried, believed and found."""

from collections.abc import Mapping, Sequence

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter, ScalarFormatter

from metacourse.course.plots.canvas import plain, quick_axes
from metacourse.course.style import VERMILION, colour
from metacourse.gre_metl import SearchResult


def policy(result: SearchResult, trial: int, best_scales: Sequence[float] = ()) -> Figure:
    """The probability of each group's scales in one trial, counted from 1."""
    shown = result.trials[trial - 1]
    beliefs = {
        k.removeprefix("scale of "): v for k, v in shown.beliefs.items() if k not in result.space
    }
    table = np.array([*beliefs.values()])
    figure, ax = quick_axes(3.0, left=0.17, bottom=0.16, top=0.88)
    ax.imshow(table, vmin=0, vmax=1, aspect="auto", cmap="Blues")
    for (row, column), p in np.ndenumerate(table):
        ax.text(
            column, row, f"{p:.0%}", ha="center", va="center", color="white" if p > 0.6 else "black"
        )
    places = [result.scales.index(scale) for scale in best_scales]
    ax.plot(places, range(len(places)), "o", mfc="none", mec=VERMILION, ms=28, mew=2)
    ax.set_xticks(range(len(result.scales)), [f"{scale:g}" for scale in result.scales])
    ax.set_yticks(range(len(table)), [plain(name) for name in beliefs])
    ax.set_xlabel("scale λ" + " (ringed: the round valley)" * bool(places))
    ax.set_title(
        f"The policy in trial {trial}, averaged over its epochs. Score: {shown.score:.2f}", y=1
    )
    return figure


def trial_scores(results: Mapping[str, SearchResult]) -> Figure:
    """A dot for each trial, but the worst tenth, and a line for the best so far."""
    figure = Figure()
    ax = figure.subplots()
    for place, (name, result) in enumerate(results.items()):
        scores, shade = np.array([trial.score for trial in result.trials]), colour(name)
        numbers, better = np.arange(1, len(scores) + 1), np.fmax if result.metric.rises else np.fmin
        ax.plot(numbers, scores, "os^"[place % 3], ms=3, color=shade, alpha=0.6)
        ax.step(numbers, better.accumulate(scores), where="post", color=shade, label=plain(name))
    ax.set(xlabel="trial (dots), and the best so far (lines)", ylabel=plain(result.metric.name))
    ax.set_title(plain(result.data))
    every = [trial.score for result in results.values() for trial in result.trials]
    worst = np.nanquantile(every, 0.1 if result.metric.rises else 0.9)  # failures would squash it
    ax.set(ylim=(worst, None) if result.metric.rises else (None, worst))
    ax.legend(loc="best")
    return figure


def size_front(result: SearchResult) -> Figure:
    """Each trial's score against its size, with those that no smaller one beats."""
    figure = Figure(figsize=(7, 3.2))
    ax = figure.subplots()
    for trials, style in (
        (result.trials, {"ls": "", "color": "#AAAAAA", "label": "trials"}),
        (result.front, {"drawstyle": "steps-post", "color": colour("GRE-METL"), "label": "front"}),
        ([result.best], {"ls": "", "ms": 13, "mfc": "none", "mec": "black", "label": "chosen"}),
    ):
        ax.plot([t.size for t in trials], [t.score for t in trials], marker="o", **style)  # type: ignore[arg-type]
    ax.set(xscale="log", xlabel="numbers in the model", ylabel=plain(result.metric.name))
    ax.xaxis.set_major_formatter(ScalarFormatter())
    if result.metric.is_fraction:
        ax.yaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    ax.set_title(plain(result.data))
    figure.legend(loc="outside right center")
    return figure
