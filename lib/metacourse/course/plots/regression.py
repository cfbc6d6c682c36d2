"""Curves fitted to a few points, and tasks with a single weight."""

from collections.abc import Mapping

import numpy as np
from matplotlib.figure import Figure
from torch import Tensor

from metacourse.course.plots.canvas import array, plain, quick_axes
from metacourse.course.style import colour


def fits(
    x: Tensor,
    truth: Tensor,
    support: tuple[Tensor, Tensor],
    by_method: Mapping[str, Tensor],
    title: str,
) -> Figure:
    """The true curve over `x`, the support points, and each method's prediction."""
    figure, ax = quick_axes(3.4, left=0.11, right=0.77)
    ax.plot(array(x), array(truth), color="black", linestyle=":", label="true wave")
    for method, prediction in by_method.items():
        ax.plot(array(x), array(prediction), color=colour(method), label=plain(method))
    ax.plot(*map(array, support), "o", color="black", label="support set")
    reach = max(5.5, 1.15 * abs(array(truth)).max())
    ax.set(xlabel="x", ylabel="y", ylim=(-reach, reach))
    ax.set_title(plain(title), y=1)
    ax.legend(loc="upper left", bbox_to_anchor=(1, 1), handlelength=1.2)
    return figure


def quadratics(curvatures: Tensor, centres: Tensor, resting: Mapping[str, Tensor]) -> Figure:
    """Each task's loss ½a(θ − c)², and the θ at which each method comes to rest."""
    figure = Figure(figsize=(7, 3))
    ax = figure.subplots()
    theta = np.linspace(array(centres).min() - 1, array(centres).max() + 1, 200)
    for a, c in zip(array(curvatures), array(centres), strict=True):
        ax.plot(theta, a * (theta - c) ** 2 / 2, color="#BBBBBB")
        ax.text(c, -0.3, f"a = {a:g}", ha="center")
    for method, point in resting.items():
        ax.vlines(float(point), 0, 3, color=colour(method), label=plain(method))
    ax.set(xlabel="θ", ylabel="loss of each task", ylim=(-0.45, 3))
    ax.set_title("Where each method puts θ among three tasks")
    ax.legend(loc="upper left", bbox_to_anchor=(1, 1))
    return figure
