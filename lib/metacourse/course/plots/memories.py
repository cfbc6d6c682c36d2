"""What learners with a memory keep, and where they look."""

import numpy as np
from matplotlib.figure import Figure
from torch import Tensor

from metacourse.course.plots.canvas import array, plain, quick_axes
from metacourse.course.plots.embeddings import SHADES


def memory_reads(reads: Tensor, labels: Tensor) -> Figure:
    """Steps × slots of a head's weights. The slots are ordered by the step that first read them."""
    weights, truth = array(reads), array(labels)
    own = [*dict.fromkeys((weights - np.vstack([0 * weights[:1], weights[:-1]])).argmax(1))]
    order = [*own, *(slot for slot in range(weights.shape[1]) if slot not in own)]
    figure = Figure(figsize=(7, 3.2))
    ax = figure.subplots()
    picture = ax.imshow(weights[:, order].T, cmap="Blues", vmin=0, aspect="auto")
    ax.set_xticks(range(len(truth)), [*map(str, truth)])
    ax.set(xlabel="each step's true class (its label comes a step later)", ylabel="memory slot")
    ax.set(title="Where MANN's first head reads", yticks=[])
    figure.colorbar(picture, label="weight")
    return figure


def key_store(
    points: Tensor, labels: Tensor, keys: Tensor, key_labels: Tensor, title: str
) -> Figure:
    """Examples in a plane, the newest ringed, and the keys of length 1 as arrows."""
    seen, truth = array(points), array(labels)
    figure, ax = quick_axes(3.4, left=0.02, bottom=0.03, top=0.9)
    for label in np.unique(truth):
        own = seen[truth == label]
        ax.plot(*own.T, "os^Dv"[label % 5], color=SHADES[label % 5], ms=5, label=f"class {label}")
    for (x, y), label in zip(array(keys), array(key_labels), strict=True):
        if label.any():
            ax.arrow(0, 0, 0.75 * x, 0.75 * y, color=SHADES[label.argmax() % 5], width=0.015)
    ax.plot(*seen[-1], "o", mfc="none", mec="black", ms=13)
    ax.set(xlim=(-2.9, 2.9), ylim=(-1.3, 1.3))
    ax.set_axis_off()
    ax.legend(loc="center right")
    ax.set_title(plain(title), y=1)
    return figure
