"""Classification tasks on your own folder of images, or table of features."""

import os
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from metacourse.checks import one_of, positive
from metacourse.datasets.class_folders import class_files
from metacourse.datasets.features import read_features
from metacourse.datasets.pictures import KINDS, read_pictures
from metacourse.tasks.classes import Classes
from metacourse.tasks.classification import Classification, Labels
from metacourse.tasks.own_data import from_tensors

SIZES = {"photo": 84, "drawing": 28}
MOST_BYTES = 16 * 2**30


def image_folder(
    path: str | os.PathLike[str],
    ways: int = 5,
    shots: int = 1,
    queries: int = 1,
    *,
    kind: str = "photo",
    size: int | None = None,
    labels: Labels = "shuffled",
    name: str | None = None,
) -> Classification:
    """Tasks over a folder with one subfolder of images for each class, read into memory once.

    A "photo" becomes 3 × 84 × 84, from its centre. A "drawing" becomes 1 × 28 × 28, with ink 1 and
    paper 0, whichever was the darker. `size` changes the side.
    """
    usual = SIZES[one_of("kind", kind, *SIZES)]
    size, classes = positive("size", usual if size is None else size), class_files(path)
    files = [file for own in classes.values() for file in own]
    if len(files) * KINDS[kind] * size**2 > MOST_BYTES:
        raise ValueError(f"{len(files):,} images of {size} pixels take over 16 GB. Lower size.")
    sizes = np.array([len(own) for own in classes.values()])

    def tasks_over(examples: np.ndarray) -> Classification:
        grouped = Classes(examples, sizes, np.arange(len(classes)), tuple(classes))
        return Classification(grouped, ways, shots, queries, labels, name or _name(path))

    tasks_over(np.empty(0))  # a class that is too small is named before the long decoding
    return tasks_over(read_pictures(files, size, kind, progress=True))


def from_csv(
    path: str | os.PathLike[str],
    ways: int = 5,
    shots: int = 1,
    queries: int = 1,
    *,
    label: str = "label",
    ignore: Sequence[str] = (),
    decimal: str | None = None,
    labels: Labels = "shuffled",
    name: str | None = None,
) -> Classification:
    """Tasks over a table with a header. Each column but `label` and `ignore` is a feature.

    `decimal` is "." or ",", and is asked for if the file leaves that open.
    """
    x, y = read_features(path, label, ignore, decimal)
    return from_tensors(x, y, ways, shots, queries, labels=labels, name=name or _name(path))


def _name(path: str | os.PathLike[str]) -> str:
    return Path(os.path.abspath(Path(path).expanduser())).name
