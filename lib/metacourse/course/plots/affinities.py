"""How well each example goes with each candidate class."""

from collections.abc import Sequence

import numpy as np
from matplotlib.figure import Figure
from torch import Tensor

from metacourse.course.plots.canvas import array, plain, quick_axes


def affinities(logits: Tensor, labels: Tensor, names: Sequence[str], title: str) -> Figure:
    """Each query's probabilities as a column, sorted so that right answers lie diagonally."""
    truth, chances = array(labels), array(logits.softmax(-1))
    order, counts = np.argsort(truth, kind="stable"), np.bincount(truth, minlength=len(names))
    figure, ax = quick_axes(2.9, left=0.18, bottom=0.17, top=0.82)
    ax.imshow(chances[order].T, vmin=0, vmax=1, aspect="auto", cmap="Blues", interpolation="none")
    ax.vlines(counts.cumsum()[:-1] - 0.5, -0.5, len(names) - 0.5, "black", linewidth=0.8)
    shown = [plain(name) for name in names]
    ax.set_xticks(counts.cumsum() - counts / 2 - 0.5, shown)
    ax.set_yticks(range(len(names)), shown)
    ax.set(xlabel="queries, by their true class (darker: more probable)", ylabel="candidate")
    ax.set_title(plain(f"{title}\n{(chances.argmax(1) == truth).mean():.0%} right"), y=1, size=10)
    return figure
