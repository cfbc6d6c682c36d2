"""Where examples lie in an embedding, and which of them a query attends to."""

from collections.abc import Mapping

import numpy as np
import torch
from matplotlib.figure import Figure
from torch import Tensor

from metacourse.course.plots.canvas import array, plain, quick_axes
from metacourse.course.style import BLUE, GREEN, ORANGE, PURPLE, VERMILION
from metacourse.tasks import Episodes

SHADES = (BLUE, VERMILION, GREEN, ORANGE, PURPLE)


def embeddings(by_name: Mapping[str, Tensor], labels: Tensor, data: str) -> Figure:
    """The same examples in each embedding, on the plane in which they spread the most."""
    figure, truth = Figure(figsize=(7, 3)), array(labels)
    axes = figure.subplots(1, len(by_name), squeeze=False)[0]
    for ax, (name, points) in zip(axes, by_name.items(), strict=True):
        flat = array(points.flatten(1))
        flat = flat - flat.mean(0)
        plane = flat @ np.linalg.svd(flat, full_matrices=False)[2][:2].T
        for label in np.unique(truth):
            marker = "os^Dv"[label % 5]
            ax.plot(*plane[truth == label].T, marker, color=SHADES[label % 5], ms=4, alpha=0.8)
        ax.set(title=plain(name), xticks=[], yticks=[], xlabel="first principal axis")
    axes[0].set_ylabel("second principal axis")
    figure.supxlabel(plain(f"{data}. One colour and shape for each class."), size=8)
    return figure


def attention(
    episode: Episodes, query: int, shares: Tensor, title: str, what: str = "share of attention"
) -> Figure:
    """A bar above each support example for its share in one query's answer."""
    images = array(torch.cat([episode.support_x, episode.query_x[query, None]]))[:, 0]
    labels, truth, count = array(episode.support_y), int(episode.query_y[query]), len(images) - 1
    figure, ax = quick_axes(3.0, bottom=0.15, top=0.88)
    ax.bar(range(count), array(shares), color=np.where(labels == truth, GREEN, "#999999").tolist())
    strip = np.hstack([*images[:-1], np.full_like(images[0], -0.12), images[-1]])
    extent = (-0.5, count + 1.5, -0.29, -0.02)
    ax.imshow(strip, cmap="Greys", vmin=-0.12, vmax=1, extent=extent, aspect="auto")
    ax.set_xticks([*range(count), count + 1], [*map(str, labels), "query"])
    for place in np.flatnonzero(labels == truth):  # its bar may be too short to see
        ax.get_xticklabels()[place].set(color=GREEN, weight="bold")
    ax.set(ylim=(-0.3, 1), yticks=[0, 0.5, 1], ylabel=what)
    ax.set_xlabel("support examples, by label (green: the query's class)")
    ax.set_title(plain(title), y=1)
    return figure
