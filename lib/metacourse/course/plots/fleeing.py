"""Equality bought by running away."""

from collections.abc import Mapping
from typing import Any

from matplotlib.figure import Figure

from metacourse.course.plots.canvas import array, plain
from metacourse.course.style import BLUE, VERMILION, colour
from metacourse.inequality import theil
from metacourse.rl import PolicyHistory
from metacourse.training.history import binned

SHADES = (colour("MAML"), colour("Theil"), "#661133")
DASHES = ("-", "--", "-.")


def escape_route(goals: Any, places: Any, losses: Any, place: float) -> Figure:
    """An agent that walks to (place, place). `losses` is places × goals."""
    goals, places, index = array(goals), array(places), array(theil(losses))
    here, mean_loss = abs(places - place).argmin(), array(losses).mean(1)
    figure = Figure(figsize=(7, 3.2))
    figure.set_layout_engine("none")  # automatic layout would double the redraw time
    plane, ax = figure.add_axes((0.08, 0.16, 0.33, 0.72)), figure.add_axes((0.52, 0.16, 0.46, 0.72))
    plane.plot(*goals.T, ".", color=VERMILION, markersize=2)
    plane.plot([0, place], [0, place], "-o", color=BLUE, markevery=[1])
    ends, ticks = (places[0] - 0.1, places[-1] + 0.1), [-1, 0, 1]
    plane.set(xlim=ends, ylim=ends, xticks=ticks, yticks=ticks, xlabel="x", ylabel="y")
    plane.set_title("The goals, and the walk", y=1)
    for values, name, shade, dash in (
        (index, "Theil", SHADES[1], "-"),
        (mean_loss, "mean loss", "#555555", "--"),
    ):
        ax.plot(places, values / values.max(), dash, color=shade, label=name)
        ax.plot(places[here], values[here] / values.max(), "o", color=BLUE)
    ax.set(xlabel="where the agent stops, x = y", ylabel="share of its largest value")
    ax.set(ylim=(0, 1.25), xticks=ticks, yticks=[0, 0.5, 1])
    ax.legend(loc="upper center", ncols=2, borderaxespad=0)
    ax.set_title(f"Theil {index[here]:.3f}, mean loss {mean_loss[here]:.0f}", y=1)
    return figure


def flight(histories: Mapping[str, PolicyHistory]) -> Figure:
    """Up to three runs with an index: what it measures, and what that cost."""
    figure = Figure(figsize=(7, 3.2))
    axes = figure.subplots(1, 3)
    for (name, history), shade, dash in zip(histories.items(), SHADES, DASHES, strict=False):
        curves = history.index, history.initial_return, history.metric
        for ax, values in zip(axes, curves, strict=True):
            ax.plot(*binned(values, 12), dash, color=shade, label=plain(name))
    titles = "Index before adapting", "Return before adapting", "Return after adapting"
    for ax, title in zip(axes, titles, strict=True):
        ax.set_title(title, size=10)
        ax.set_xlabel("iteration")
    axes[2].legend(loc="lower right", fontsize=9)
    figure.suptitle(plain(f"Meta-training on {history.data}; one seed"), size=10)
    return figure
