"""Lorenz curves, and the Theil index within and between groups of tasks."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import LogLocator, NullFormatter, PercentFormatter
from torch import Tensor

from metacourse.course.plots.canvas import array, plain, quick_axes
from metacourse.course.plots.pushes import draw_pushes
from metacourse.course.style import colour
from metacourse.inequality import theil
from metacourse.intervals import half_width
from metacourse.training import History
from metacourse.training.history import binned

Losses = Sequence[float] | np.ndarray | Tensor


def lorenz_points(losses: Losses) -> tuple[np.ndarray, np.ndarray]:
    """From (0, 0) to (1, 1): the easiest fraction of the tasks, and its fraction of all loss."""
    totals = np.append(0, np.sort(array(losses).astype(float)).cumsum())
    tasks = np.linspace(0, 1, len(totals))
    return tasks, totals / totals[-1] if totals[-1] else tasks  # zeros are equal too


def draw_lorenz(
    ax: Axes, losses: Losses, label: str = "", color: str = "black", shade: bool = False
) -> Line2D:
    """Add a Lorenz curve, and the diagonal under the first. `shade` fills the gap between them."""
    if not any(line.get_gid() == "equality" for line in ax.lines):
        ax.plot([0, 1], [0, 1], "--", color="#777777", linewidth=1, gid="equality")
        ax.set(xlim=(0, 1), ylim=(0, 1), xlabel="tasks, easiest first", ylabel="part of all loss")
        for axis in (ax.xaxis, ax.yaxis):
            axis.set_major_formatter(PercentFormatter(1, decimals=0))
    tasks, held = lorenz_points(losses)
    if shade:
        ax.fill_between(tasks, held, tasks, color=color, alpha=0.15, linewidth=0)
    return ax.plot(tasks, held, color=color, label=plain(label))[0]


def loss_inequality(amplitudes: Tensor, losses: Tensor, method: str) -> Figure:
    """Each wave's initial loss against its amplitude, and the Lorenz curve of those losses."""
    figure = Figure(figsize=(7, 3.4))
    left, right = figure.subplots(1, 2)
    left.scatter(array(amplitudes), array(losses), s=5, color=colour(method), alpha=0.4, lw=0)
    left.set(xlabel="amplitude of the wave", ylabel="initial loss", ylim=(0, None))
    left.set_title(plain(f"{method}'s start on {len(losses):,} waves"))
    draw_lorenz(right, losses, color=colour(method), shade=True)
    half = np.interp(0.5, *lorenz_points(losses))
    right.plot(0.5, half, "o", color="black", markersize=5)
    right.text(0.52, half - 0.02, f"the easier half\nbears {half:.0%}", size=9, va="top")
    right.text(0.47, 0.53, "equal losses", size=9, ha="right", color="#555555")
    right.set_title("The Lorenz curve")
    return figure


def theil_pushes(losses: Tensor, top: float) -> Figure:
    """A few tasks' losses with the Theil index's push on each, beside their Lorenz curve."""
    figure, left = quick_axes(3.5, left=0.08, right=0.57, top=0.88)
    draw_pushes(left, losses, {"Theil": theil}, top)
    left.set_xlabel(f"task (dashed: the mean, {array(losses).mean():.2f}; arrows: the push)")
    right = figure.add_axes((0.69, 0.14, 0.27, 0.74))
    draw_lorenz(right, losses, color=colour("Theil"), shade=True).set_marker("o")
    right.set(xticks=[0, 0.5, 1], yticks=[0, 0.5, 1])
    right.set_title("Lorenz curve", y=1, size=10)
    return figure


def draw_group_means(ax: Axes, losses: Tensor, groups: Tensor, **style: Any) -> None:
    """The mean loss of each group, numbered from 0, with its 95% interval."""
    members = [array(losses)[array(groups) == group] for group in np.unique(array(groups))]
    means, widths = [group.mean() for group in members], [half_width(group) for group in members]
    style.setdefault("marker", "o")
    ax.errorbar(np.unique(array(groups)), means, widths, markersize=4, **style)


def theil_parts(
    parts: Mapping[float, tuple[Tensor, Tensor]], losses: Mapping[float, Tensor], groups: Tensor
) -> Figure:
    """For each λ: the index between and within groups, and the loss of each band of amplitudes."""
    figure = Figure(figsize=(7, 3.3))
    left, right = figure.subplots(1, 2)
    between, within = np.array([[float(part) for part in pair] for pair in parts.values()]).T
    names = [_run(weight)["label"].replace(", ", "\n") for weight in parts]
    left.bar(names, between, 0.6, color="#444444", label="between groups")
    stacked = left.bar(names, within, 0.6, bottom=between, color="#BBBBBB", label="within groups")
    left.bar_label(stacked, [f"{total:.2f}" for total in between + within], padding=2)
    left.set(ylabel="Theil index", title="The index falls", ylim=(0, 1.3 * max(between + within)))
    left.legend(reverse=True, fontsize=9, borderaxespad=0)
    for weight, values in losses.items():
        draw_group_means(right, values, groups, **_run(weight))
    bands = np.unique(array(groups))
    right.set_xticks(bands, [f"{band} to {band + 1}" for band in bands], size=9)
    right.set(xlabel="amplitude", ylabel="mean initial loss (95% interval)")
    _log_scale(right)
    right.set_title("What happened to each group")
    right.legend(loc="lower right", fontsize=9, borderaxespad=0, handlelength=3.5)
    right.set_ylim(bottom=right.get_ylim()[0] / 2)
    return figure


def index_and_level(
    histories: Mapping[float, History], x: Tensor, starts: Mapping[float, Tensor], waves: Tensor
) -> Figure:
    """For each λ: the index and the mean initial loss in training, and the start among `waves`."""
    figure = Figure(figsize=(7, 3.2))
    index, level, curves = figure.subplots(1, 3)
    curves.plot(array(x), array(waves)[..., 0].T, color="#DDDDDD", linewidth=0.8)
    for weight, history in histories.items():
        for ax, values in ((index, history.index), (level, history.initial_loss)):
            ax.plot(*binned(values, 40), **_run(weight))
        curves.plot(array(x), array(starts[weight]), **_run(weight))
    index.set(title="Theil index", xlabel="step", ylim=(0, None))
    level.set(title="Mean initial loss", xlabel="step")
    _log_scale(level)
    curves.set(title="The initial model", xlabel="x (grey: some waves)", ylabel="y")
    figure.legend(handles=index.get_lines(), loc="outside upper center", ncols=3, handlelength=3)
    return figure


def _log_scale(ax: Axes) -> None:
    ax.set_yscale("log")
    ax.yaxis.set_major_locator(LogLocator(subs=(1, 2, 5)))
    ax.yaxis.set_major_formatter("{x:g}")
    ax.yaxis.set_minor_formatter(NullFormatter())


def _run(weight: float) -> dict[str, Any]:
    """How to draw the run with this λ: 0 is MAML, and a weight above 1 is dashed."""
    if weight == 0:
        return {"label": "MAML", "color": colour("MAML")}
    line = "--" if weight > 1 else "-"
    return {"label": f"Theil, λ = {weight:g}", "color": colour("Theil"), "linestyle": line}
