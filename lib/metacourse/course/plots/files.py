"""Image files with the classes that they were given."""

from collections.abc import Sequence

from matplotlib.figure import Figure

from metacourse.classifying import Answer
from metacourse.course.plots.canvas import plain
from metacourse.datasets.pictures import read_pictures


def named_files(answers: Sequence[Answer], title: str) -> Figure:
    """Up to eight images, each above its class and probability."""
    shown, figure = answers[:8], Figure(figsize=(7, 1.9))
    images = read_pictures([answer.path for answer in shown], 96, "photo").transpose(0, 2, 3, 1)
    axes = figure.subplots(1, len(shown), squeeze=False)[0]
    for ax, image, answer in zip(axes, images, shown, strict=True):
        ax.imshow(image)
        ax.set(xticks=[], yticks=[], xlabel=f"{plain(answer.label)}\n{answer.probability:.0%}")
        ax.spines[:].set_visible(False)
    figure.suptitle(plain(title), size=10)
    return figure
