"""Atkinson's equally-distributed equivalent, and what equality costs."""

from collections.abc import Mapping, Sequence
from functools import partial

import numpy as np
import torch
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter
from torch import Tensor

from metacourse.course.plots.canvas import array, plain, quick_axes
from metacourse.course.plots.pushes import draw_pushes
from metacourse.course.style import colour
from metacourse.inequality import atkinson
from metacourse.training.score import Score

GREY = "#777777"


def equivalent(values: Sequence[float] | Tensor, aversion: float) -> float:
    """The equally-distributed equivalent: the power mean of order 1 − aversion."""
    exact = torch.tensor(array(values)).double()
    return (exact.mean() * (1 - atkinson(exact, aversion))).item()


def equivalent_income(incomes: Sequence[float] | Tensor) -> Figure:
    """The equivalent read off the utility ln x, and then at every aversion."""
    values, tint = array(incomes).astype(float), colour("Atkinson")
    mean, sure = values.mean(), equivalent(incomes, 1)
    figure = Figure(figsize=(7, 3.2))
    left, right = figure.subplots(1, 2)

    grid = np.geomspace(0.8 * values.min(), 1.05 * values.max(), 100)
    floor, welfare = np.log(grid[0]), np.log(sure)
    left.plot(grid, np.log(grid), color="#BBBBBB")
    left.plot(values, np.log(values), "o", color="black", label="the incomes")
    left.plot([mean, mean], [floor, welfare], "--", color=GREY, linewidth=1, label="their mean")
    left.plot([mean, sure, sure], [welfare, welfare, floor], color=tint, label="the equivalent")
    left.annotate("mean utility", (mean, welfare), (5, -3), textcoords="offset points", color=tint)
    left.set(xlim=0, ylim=floor, xlabel="income $x$", ylabel=r"utility $\ln x$")
    left.set_title("At aversion ε = 1")
    left.legend(loc="lower right", fontsize=9, handlelength=1.4, borderaxespad=0.1)

    aversions = np.linspace(0, 6, 61)
    curve = [equivalent(incomes, aversion) for aversion in aversions]
    right.plot(aversions, curve, color=tint)
    right.fill_between(aversions, curve, mean, color=tint, alpha=0.12, linewidth=0)
    for aversion, name in enumerate(["mean", "geometric mean", "harmonic mean"]):
        point = aversion, equivalent(incomes, aversion)
        right.plot(*point, "o", color=tint, clip_on=False)
        right.annotate(name, point, (6, 4), textcoords="offset points", size=9)
    right.hlines([mean, values.min()], 0, 6, GREY, ["--", ":"], linewidth=1)
    right.annotate("lowest income", (0, values.min()), (6, 3), textcoords="offset points", size=9)
    right.text(4, 0.75 * mean, "given up\nfor equality", ha="center", color=tint)
    right.set(xlim=(0, 6), ylim=(0, 1.12 * mean), xlabel="aversion ε", ylabel="equivalent income")
    right.set_title("At every aversion")
    return figure


def atkinson_pushes(losses: Sequence[float] | Tensor, aversion: float, top: float) -> Figure:
    """The push on each task's loss, with the equally-distributed equivalent as a line."""
    figure, ax = quick_axes(3.5, bottom=0.13, top=0.88)
    draw_pushes(ax, losses, {"Atkinson": partial(atkinson, aversion=aversion)}, top)
    level = equivalent(losses, aversion)
    ax.axhline(
        level, color="black", linestyle=":", linewidth=1.3, label=f"equivalent = {level:.2f}"
    )
    ax.legend(loc="lower center", bbox_to_anchor=(0.5, 1), ncols=2, borderaxespad=0.2)
    return figure


def weight_sweep(
    losses: Mapping[float, Tensor], scores: Mapping[float, Score], ways: int
) -> Figure:
    """For each λ, the tasks' initial losses and the accuracy after adapting."""
    figure = Figure(figsize=(7, 3.4))
    left, right = figure.subplots(1, 2, width_ratios=[3, 2], sharex=True)
    for place, (weight, own) in enumerate(losses.items()):
        values, score, tint = array(own), scores[weight], _tint(weight)
        beside = place + np.linspace(-0.3, 0.3, len(values))
        left.plot(beside, values, ".", color=tint, markersize=3, alpha=0.6)
        left.plot([place - 0.38, place + 0.38], [values.mean()] * 2, color="black", linewidth=1.5)
        right.errorbar(place, score.mean, score.half_width, fmt="o", color=tint)
    left.axhline(np.log(ways), color=GREY, linestyle=":", linewidth=1.2, label=f"ln {ways}")
    left.plot([], color="black", linewidth=1.5, label="mean")
    left.set(title="Training tasks, before the step", ylabel="initial loss")
    left.legend(loc="lower right")
    right.axhline(1 / ways, color=GREY, linestyle=":", linewidth=1.2, label="chance")
    right.set(title="Test tasks, after it", ylabel="accuracy (95% interval)", ylim=(0, 1))
    right.yaxis.set_major_formatter(PercentFormatter(1))
    right.legend(loc="lower right")
    for ax in (left, right):
        ax.set_xticks(range(len(losses)), [f"{weight:g}" for weight in losses])
        ax.set_xlabel("weight λ")
    figure.suptitle(plain(next(iter(scores.values())).data.removesuffix(", test")), size=11)
    return figure


def levelling_down(losses: Mapping[float, Tensor], muted: Tensor, title: str) -> Figure:
    """Each λ's index against its mean loss. `muted` has a row of losses for each volume."""
    figure = Figure(figsize=(7, 3.2))
    ax = figure.subplots()
    label = "MAML, with its logits scaled down"
    ax.plot(array(muted.mean(-1)), array(atkinson(muted)), color=colour("MAML"), label=label)
    for weight, own in losses.items():
        point = own.mean().item(), atkinson(own).item()
        ax.plot(*point, "o", color=_tint(weight), clip_on=False)
        ax.annotate(
            f"λ = {weight:g}",
            point,
            {0.0: (18, 2), 10.0: (-44, -16)}.get(weight, (8, 26)),
            textcoords="offset points",
            size=9,
            arrowprops={"arrowstyle": "-", "color": "#BBBBBB", "shrinkB": 4, "relpos": (0, 0)},
        )
    ax.plot([], "o", color=colour("Atkinson"), label="trained with the index")
    ax.margins(0.15, 0.1)
    ax.set(xlabel="mean initial loss (worse →)", ylabel="Atkinson index", ylim=0)
    ax.set_title(plain(title))
    ax.legend(loc="upper right")
    return figure


def _tint(weight: float) -> str:
    return colour("Atkinson" if weight else "MAML")
