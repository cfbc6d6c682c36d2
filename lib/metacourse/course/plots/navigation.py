"""Rollouts in the plane."""

from collections.abc import Sequence
from typing import Any

from matplotlib.collections import LineCollection
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle
from matplotlib.transforms import Affine2D

from metacourse.course.plots.canvas import array, quick_axes
from metacourse.course.style import BLUE, VERMILION
from metacourse.rl import Stage

REACH, GAP = 0.9, 0.08  # of a panel from its origin, and between panels


def paths(stages: Sequence[Stage], goal: Any, most: int = 8) -> Figure:
    """The first task's rollouts after each update. The panels are tiles of one pair of axes."""
    figure, ax = quick_axes(0.65 + 6.8 / len(stages), left=0.01, right=0.99, bottom=0, top=1)
    pitch = 2 * REACH + GAP
    ax.set(xlim=(-pitch / 2, pitch * (len(stages) - 0.5)), ylim=(-1.27, 1.2), aspect="equal")
    ax.set_axis_off()
    for updates, (_, batch) in enumerate(stages):
        tile = Affine2D().translate(updates * pitch, 0) + ax.transData
        on_tile: dict[str, Any] = {"transform": tile}
        frame = Rectangle((-REACH, -REACH), 2 * REACH, 2 * REACH, fill=False, lw=0.6, **on_tile)
        ax.add_patch(Rectangle((-0.5, -0.5), 1, 1, color="#EEEEEE", **on_tile))
        walks = array(batch.observations[0, :most])
        lines = LineCollection(list(walks), colors=BLUE, linewidths=0.7, alpha=0.55, **on_tile)
        ax.add_collection(lines, autolim=False)
        lines.set_clip_path(ax.add_patch(frame))
        ax.plot(0, 0, "o", color="black", markersize=4, **on_tile)
        ax.plot(*array(goal), "*", color=VERMILION, mec="white", markersize=15, **on_tile)
        title = f"{updates} update{'s' * (updates != 1)}: return {batch.returns[0]:.3g}"
        ax.text(0, REACH + 0.08, title.replace("-", "−"), ha="center", size=9.5, **on_tile)
    caption = (
        f"{len(walks)} of {batch.rewards.shape[1]} rollouts, from the dot. The star is the hidden "
        "goal; goals lie in the grey square, [−0.5, 0.5]²."
    )
    ax.text(sum(ax.get_xlim()) / 2, -REACH - 0.24, caption, ha="center", size=9)
    return figure
