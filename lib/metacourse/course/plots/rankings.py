"""One request's candidates, in the order of a ranker's scores."""

import textwrap
from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from metacourse.course.plots.canvas import array, plain, quick_axes
from metacourse.course.style import BLUE, SKY, VERMILION


def ranked_list(
    names: Sequence[str], scores: Any, grades: Any, title: str, pushes: Any = None
) -> Figure:
    """A bar for each score, darker for a higher grade. An arrow shows which way it is pushed."""
    scores, grades = array(scores), array(grades)
    order = np.argsort(-scores, kind="stable")
    figure, ax = quick_axes(3.0, left=0.36, bottom=0.16, top=0.8)
    places, shades = np.arange(len(order)), np.array(["#CCCCCC", SKY, BLUE])
    ax.barh(places, scores[order], 0.7, color=shades[grades[order].clip(0, 2)].tolist())
    ax.set_yticks(places, [plain(f"{names[i]} (grade {grades[i]})") for i in order])
    if pushes is not None:
        moves = array(pushes)[order]
        ax.quiver(
            scores[order],
            places,
            moves,
            0 * moves,
            color=VERMILION,
            angles="xy",
            scale_units="xy",
            scale=1,
            width=0.006,
        )
        ax.update_datalim(np.column_stack([scores[order] + moves, places]))
        ax.use_sticky_edges = False
    ax.invert_yaxis()
    ax.set_xlabel("score" + " (arrows: the push on it)" * (pushes is not None))
    lines = (textwrap.shorten(line, 90, placeholder="…") for line in title.splitlines())
    figure.text(0.5, 0.97, plain("\n".join(lines)), ha="center", va="top")
    return figure
