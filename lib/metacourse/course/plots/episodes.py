"""Pictures of episodes of characters."""

from collections.abc import Sequence

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle
from torch import Tensor

from metacourse.course.plots.canvas import array, plain, quick_axes
from metacourse.course.style import GREEN, VERMILION
from metacourse.tasks import Episodes


def quiz(episode: Episodes, answer: int | str, data: str) -> Figure:
    """The support set and the first query, with a verdict once `answer` is a label."""
    ways, truth = len(episode.support_y), int(episode.query_y[0])
    figure, ax = quick_axes(2.1, left=0.02, bottom=0.02, top=0.86)
    _row(ax, episode.support_x, episode.support_y.tolist(), 0, 0)
    _row(ax, episode.query_x[:1], ["?" if isinstance(answer, str) else truth], ways + 0.6, 0)
    if isinstance(answer, str):
        ax.set_title("Which of the drawings on the left shows the same character as the last one?")
    else:
        verdict = "Right." if answer == truth else f"Not {answer}: it is {truth}."
        ax.set_title(verdict, color=GREEN if answer == truth else VERMILION, weight="bold")
        place = episode.support_y.tolist().index(truth)
        ax.add_patch(Rectangle((place, 0), 0.92, 0.92, fill=False, color=GREEN, linewidth=3))
    ax.text(0, 1.42, plain(data), size=8, color="dimgrey")
    ax.set(xlim=(-0.05, ways + 1.6), ylim=(1.5, -0.05))
    ax.set_axis_off()
    return figure


def episodes(batch: Episodes, data: str) -> Figure:
    """One row an episode: the support set, then the queries, each above its label."""
    count, support = batch.support_y.shape
    figure, ax = quick_axes(0.5 + 0.85 * count, left=0.02, bottom=0.01)
    for row in range(count):
        episode = batch.task(row)
        _row(ax, episode.support_x, episode.support_y.tolist(), 0, 1.35 * row)
        _row(ax, episode.query_x, episode.query_y.tolist(), support + 0.6, 1.35 * row)
    ax.text(0, -0.12, "support set: labels given")
    ax.text(support + 0.6, -0.12, "queries: labels hidden from the learner")
    ax.set(xlim=(-0.05, support + 0.6 + batch.query_y.shape[1]), ylim=(1.35 * count, -0.4))
    ax.set_title(plain(data))
    ax.set_axis_off()
    return figure


def _row(ax: Axes, images: Tensor, labels: Sequence[object], left: float, top: float) -> None:
    for place, (image, label) in enumerate(zip(array(images), labels, strict=True)):
        x = left + place
        extent = (x, x + 0.92, top + 0.92, top)
        ax.imshow(image[0], cmap="Greys", vmin=-0.12, vmax=1, extent=extent)
        ax.text(x + 0.46, top + 0.98, str(label), ha="center", va="top")
