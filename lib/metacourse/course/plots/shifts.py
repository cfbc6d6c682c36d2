"""Colour images, and scores away from the domain of training."""

from collections.abc import Mapping, Sequence

import numpy as np
from matplotlib.figure import Figure
from torch import Tensor

from metacourse.course.plots.canvas import array, plain, quick_axes
from metacourse.course.style import VERMILION, colour
from metacourse.intervals import amount
from metacourse.training import Score


def colour_grid(images: Tensor, columns: int, title: str) -> Figure:
    """Colour images, row by row."""
    rows = len(images) // columns
    figure, ax = quick_axes(0.4 + 6.7 * rows / columns, left=0.02, bottom=0.01, top=0.86)
    ax.imshow(_tiled(images, columns))
    ax.set_axis_off()
    ax.set_title(plain(title), size=10)
    return figure


def shifted(
    strengths: Sequence[float],
    curves: Mapping[str, Sequence[Score]],
    at: int,
    preview: Tensor,
    change: str,
) -> Figure:
    """Accuracies as a change grows, beside four generated images that show it at one strength."""
    figure, ax = quick_axes(3.0, right=0.66, bottom=0.16, top=0.84)
    looks = (colour("Prototypical Networks"), "o"), (VERMILION, "s")
    for (name, curve), (shade, marker) in zip(curves.items(), looks, strict=False):
        means, widths = 100 * np.array([(score.mean, score.half_width) for score in curve]).T
        ax.errorbar(strengths, means, widths, marker=marker, color=shade, label=plain(name))
    ax.axvline(strengths[at], color="#E5E5E5", linewidth=14, zorder=0)
    ax.legend(loc="lower left", ncols=2, fontsize=8, borderaxespad=0.1)
    ax.axhline(20, color=colour("chance"), linestyle="--", linewidth=1.2)
    ax.set(
        xlabel=plain(f"strength of: {change}"), ylabel="accuracy (%), 95% interval", ylim=(10, None)
    )
    ax.set_title(plain(f"{curve[0].data}\n{curve[0].protocol}"), y=1, size=9)
    beside = figure.add_axes((0.69, 0.1, 0.3, 0.7))
    beside.imshow(_tiled(preview[:4], 2))
    beside.set_axis_off()
    beside.set_title("the change, on emblems", y=1, size=9)
    return figure


def domain_table(scores: Mapping[str, Mapping[str, Score]]) -> Figure:
    """A row for each way to train, and a column for each domain of the test."""
    rows = [[*row.values()] for row in scores.values()]
    figure = Figure(figsize=(7, 1.5 + 0.5 * len(rows)))
    ax = figure.subplots()
    means = [[score.mean for score in row] for row in rows]
    ax.imshow(means, cmap="Blues", vmin=0.2, vmax=1.6, aspect="auto")
    for (y, x), _ in np.ndenumerate(means):
        score = rows[y][x]
        ax.text(x, y, amount(score.mean, score.half_width, True), ha="center", va="center")
    ax.set_yticks(range(len(rows)), [plain(name) for name in scores])
    ax.set_xticks(range(len(rows[0])), [plain(name) for name in next(iter(scores.values()))])
    first = rows[0][0]
    ax.set_title(
        f"Accuracy (%, 95% interval): {first.protocol}, {len(first.values)} episodes", size=10
    )
    figure.supxlabel(plain("\n".join(score.data for score in rows[0])), size=8)
    return figure


def _tiled(images: Tensor, columns: int) -> np.ndarray:
    framed = np.pad(array(images).clip(0, 1), [(0, 0), (0, 0), (1, 1), (1, 1)], constant_values=1)
    rows = framed.reshape(-1, columns, *framed.shape[1:])
    return np.block([[*row] for row in rows]).transpose(1, 2, 0)
