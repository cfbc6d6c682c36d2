"""Scores, always with their intervals."""

from collections.abc import Mapping, Sequence

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from metacourse.course.plots.canvas import plain, quick_axes
from metacourse.course.style import BLUE, VERMILION, colour
from metacourse.intervals import half_width
from metacourse.training import History, Score


def scores(by_name: Mapping[str, Score], chance: float) -> Figure:
    """One bar for each score. The words before a name's first comma set its colour."""
    figure = Figure(figsize=(7, 1.2 + 0.42 * len(by_name)))
    ax = figure.subplots()
    for name, score in by_name.items():
        shade = colour(name.split(",")[0])
        bar = ax.barh(plain(name), score.mean, 0.6, xerr=score.half_width, color=shade)
        ax.bar_label(bar, [f"{score.mean:.1%}"], padding=4)
    ax.axvline(chance, color=colour("chance"), linestyle="--", linewidth=1.2)
    ax.set(
        xlim=(0, 1.12), xlabel=f"{plain(score.metric.name)}, with its 95% interval (dashed: chance)"
    )
    ax.xaxis.set_major_formatter(PercentFormatter(1))
    ax.invert_yaxis()
    figure.suptitle(_source(list(by_name.values())), size=10)
    return figure


def score_curves(steps: Sequence[int], by_method: Mapping[str, Sequence[Score]]) -> Figure:
    """Each method's score against the number of inner steps."""
    figure = Figure()
    ax = figure.subplots()
    for place, (method, curve) in enumerate(by_method.items()):
        beside = np.add(
            steps, 0.08 * (place - (len(by_method) - 1) / 2)
        )  # so that none hides another
        means, widths = zip(*((score.mean, score.half_width) for score in curve), strict=True)
        ax.errorbar(
            beside,
            means,
            widths,
            marker="os^Dv"[place % 5],
            color=colour(method),
            label=plain(method),
        )
    ax.set(xlabel="inner steps on the new task", xticks=steps, ylim=(0, None))
    ax.set_ylabel(f"{curve[0].metric.name} (95% interval)")
    ax.set_title(_source(curve))
    ax.legend()
    return figure


def histories(by_method: Mapping[str, History], chance: float | None = None) -> Figure:
    """Learning curves, each in its method's colour. Accuracies may be set against `chance`."""
    figure = Figure()
    ax = figure.subplots()
    for method, history in by_method.items():
        history.plot(ax, method, colour(method))
    if chance is not None:
        ax.axhline(chance, color=colour("chance"), linestyle="--", linewidth=1.2)
        ax.set(ylim=(0, 1.03), ylabel=f"{ax.get_ylabel()} (dashed: chance)")
        ax.yaxis.set_major_formatter(PercentFormatter(1))
    return figure


def coverage(score: Score, episodes: int, repeats: int = 40) -> Figure:
    """Intervals of repeated evaluations, simulated by drawing from the episodes of `score`."""
    samples = np.random.default_rng(episodes).choice(score.values, (repeats, episodes))
    means, widths = samples.mean(1), np.array([half_width(sample) for sample in samples])
    missed = abs(means - score.mean) > widths
    figure, ax = quick_axes(3.2, left=0.1, bottom=0.15, top=0.84)
    places = np.arange(1, repeats + 1)
    ax.vlines(places, means - widths, means + widths, np.where(missed, VERMILION, BLUE).tolist())
    ax.plot(places[~missed], means[~missed], "o", color=BLUE, markersize=4)
    ax.plot(places[missed], means[missed], "X", color=VERMILION)
    ax.axhline(score.mean, color="black", linewidth=1)
    ax.set(xlabel="repeat of the evaluation", ylabel="accuracy")
    ax.set_ylim(score.mean - 0.3, score.mean + 0.3)
    ax.yaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    ax.set_title(
        f"{episodes} episodes each: about ±{100 * widths.mean():.1f} points; "
        f"{missed.sum()} of {repeats} intervals miss the line\n{plain(score.data)}",
        y=1,
    )
    return figure


def _source(shown: Sequence[Score]) -> str:
    first, *others = dict.fromkeys(score.data for score in shown)
    same_set = first.rpartition(", ")[0] + ", "  # of which another split is named alone
    data = first + "".join(
        f" or {name.removeprefix(same_set)}" if name.startswith(same_set) else f"; {name}"
        for name in others
    )
    data = data.replace("; ", "\n") if len(data) > 90 else data
    return plain(f"{data}\n{shown[0].protocol}, {len(shown[0].values):,} episodes")
