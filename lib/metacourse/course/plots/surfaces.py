"""A loss surface of two weights, as it is and as scaled descent meets it."""

from collections.abc import Callable, Mapping, Sequence
from itertools import cycle

import numpy as np
import torch
from matplotlib.figure import Figure
from torch import Tensor

from metacourse.course.plots.canvas import array, plain
from metacourse.course.style import ORANGE, SKY, colour

REACH = 3.0


def scaled_surface(
    loss: Callable[[Tensor], Tensor], scales: Sequence[float], plain_path: Tensor, path: Tensor
) -> Figure:
    """`loss` takes … × 2 weights. On the right they are divided by the roots of their `scales`."""
    figure = Figure(figsize=(7, 3.9))
    figure.set_layout_engine("none")
    ax = figure.add_axes((0.01, 0.02, 0.98, 0.96))
    ax.set(xlim=(-3.1, 9.9), ylim=(-3.65, 3.6), aspect="equal")
    ax.set_axis_off()  # both panels share one pair of axes, which halves the redraw time
    line = torch.linspace(-REACH, REACH, 61)
    grid, roots = torch.cartesian_prod(line, line).view(61, 61, 2), torch.tensor(scales).sqrt()
    start = float(loss(path[0]))
    levels = start * np.array([0, 0.003, 0.02, 0.08, 0.25, 0.6, 1, 2, 4])
    shades = [str(level) for level in np.linspace(0.6, 0.98, len(levels))]
    for shift, stretch in (0, torch.ones(2)), (2 * REACH + 0.8, roots):
        heights = array(loss(grid * stretch)).T
        ax.contourf(array(line) + shift, array(line), heights, levels, colors=shades, extend="max")
        frame = ax.fill(
            REACH * np.array([-1, 1, 1, -1]) + shift,
            REACH * np.array([-1, -1, 1, 1]),
            fill=False,
            lw=0.6,
        )[0]
        walks = {"GRE-METL": path} if shift else {"no scales": plain_path, "GRE-METL": path}
        for name, walk in walks.items():
            x, y = array(walk / stretch).clip(-99, 99).T
            (drawn,) = ax.plot(x + shift, y, ".-", color=colour(name), lw=1.2, ms=4)
            drawn.set_clip_path(frame)
        ax.plot(shift, 0, "*", color="white", mec="black", ms=10, mew=0.6)
    ends = [f"{float(loss(walk[-1])):.2g}" for walk in (plain_path, path)]
    ax.text(0, 3.2, "in the original units, θ₁ and θ₂", ha="center")
    ax.text(6.8, 3.2, "in stretched units, θ₁/√λ₁ and θ₂/√λ₂", ha="center")
    for place, name, words, end in zip(
        (0, 6.8), ("no scales", "GRE-METL"), ("unscaled", "scaled"), ends, strict=True
    ):
        ax.text(
            place,
            -3.5,
            f"the {words} walk ends at a loss of {end}",
            ha="center",
            color=colour(name),
        )
    return figure


def first_steps(loss: Callable[[Tensor], Tensor], paths: Mapping[str, Tensor]) -> Figure:
    """Each path's first step over the contours of `loss`."""
    figure = Figure(figsize=(7, 2.9))
    ax = figure.subplots()
    x, y = torch.linspace(-2.6, 0.6, 65), torch.linspace(-0.8, 1.2, 41)
    heights = array(loss(torch.cartesian_prod(x, y))).reshape(65, 41).T
    ax.contour(x, y, np.sqrt(heights), 10, colors="#CCCCCC", linewidths=0.8)
    for (name, path), shade in zip(
        paths.items(), cycle([colour("no scales"), ORANGE, SKY, colour("GRE-METL")])
    ):
        ax.plot(*array(path[:2]).T, "-o", markevery=[1], color=shade, label=plain(name))
    ax.plot(0, 0, "*", color="white", mec="black", ms=10, mew=0.6)
    ax.set(xlabel="θ₁", ylabel="θ₂", aspect="equal", title="The first step")
    figure.legend(loc="outside right center")
    return figure


def descents(losses: Mapping[str, Sequence[float]], step: str, measure: str) -> Figure:
    """A curve for each descent. The words before a name's first comma set its colour."""
    figure = Figure(figsize=(7, 3.0))
    ax = figure.subplots()
    for place, (name, curve) in enumerate(losses.items()):
        style = ["-", "--", ":", "-."][place % 4]
        ax.plot(
            range(1, len(curve) + 1),
            array(curve),
            style,
            color=colour(name.split(",")[0]),
            label=plain(name),
        )
    ax.set(xlabel=plain(step), ylabel=plain(measure), yscale="log")
    figure.legend(loc="outside right center")
    return figure
