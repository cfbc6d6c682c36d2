"""What a classifier believes, before and after it adapts."""

from collections.abc import Mapping

import numpy as np
from matplotlib.figure import Figure
from torch import Tensor

from metacourse.course.plots.canvas import array, plain, quick_axes
from metacourse.course.style import colour
from metacourse.regularizers import entropy
from metacourse.tasks import Episodes


def predictions(episode: Episodes, logits: Mapping[str, Tensor], data: str) -> Figure:
    """A grid of probabilities for each set of logits: one row a query, one column a label."""
    order = array(episode.query_y).argsort()
    queries, ways = len(order), len(episode.classes)
    width = 1.6 + len(logits) * (ways + 0.6)
    figure, ax = quick_axes(min(3.4, 1.45 + 6.7 * queries / width), 0.02, bottom=0.02, top=0.98)
    strip = np.concatenate(array(episode.query_x)[order, 0])
    ax.imshow(strip, cmap="Greys", vmin=-0.12, vmax=1, extent=(0, 1, queries, 0))
    for place, (name, values) in enumerate(logits.items()):
        left = 1.6 + place * (ways + 0.6)
        shades = array(values.softmax(-1))[order]
        extent = (left, left + ways, queries, 0)
        image = ax.imshow(shades, vmin=0, vmax=1, extent=extent, interpolation="nearest")
        truths = left + array(episode.query_y)[order] + 0.5
        ax.plot(truths, np.arange(queries) + 0.5, "o", ms=2, color="black")
        heading = f"{plain(name)}\nentropy {entropy(values.detach()):.2f}"
        ax.text(left + ways / 2, -0.2, heading, ha="center", va="bottom", size=9)
    ax.set(xlim=(0, width), ylim=(queries + 0.06 * width + 0.9, -0.075 * width))
    ax.set_axis_off()
    caption = f"rows: queries; columns: labels; dot: the true label\n{plain(data)}"
    figure.text(0.03, 0.04, caption, size=8, color="dimgrey")
    key = figure.add_axes((0.78, 0.07, 0.16, 0.035))
    key.imshow(np.linspace(0, 1, 50)[None], cmap=image.cmap, aspect="auto")
    key.set_axis_off()
    figure.text(0.77, 0.07, "probability 0", ha="right", size=8)
    figure.text(0.95, 0.07, "1", size=8)
    return figure


def confidences(panels: Mapping[str, Mapping[str, Tensor]], data: str) -> Figure:
    """For each panel and method, a histogram of the top probability in logits of queries × ways."""
    figure = Figure(figsize=(7, 3))
    axes = figure.subplots(1, len(panels), sharey=True, squeeze=False)[0]
    for ax, (title, by_method) in zip(axes, panels.items(), strict=True):
        for method, logits in by_method.items():
            top = array(logits.softmax(-1).amax(-1))
            edges = np.linspace(1 / logits.shape[-1], 1, 17)
            shares = np.histogram(top.clip(edges[0], 1), edges)[0] / top.size
            ax.stairs(shares, edges, color=colour(method), linewidth=2, label=plain(method))
        ax.set(title=plain(title), xlabel="probability of the favourite label")
    axes[0].set_ylabel("share of queries")
    axes[0].legend()
    figure.suptitle(plain(data), size=10)
    return figure
