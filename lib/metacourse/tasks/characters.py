"""Few-shot tasks on drawn characters: Omniglot, and its built-in stand-in."""

from functools import lru_cache

import numpy as np

from metacourse.checks import positive
from metacourse.datasets import Characters, make_glyphs, read_omniglot
from metacourse.tasks.base import Splits
from metacourse.tasks.classes import Classes
from metacourse.tasks.classification import Labels, make_splits
from metacourse.tasks.sampling import stable_order
from metacourse.tasks.standing_in import real_or_stand_in

TURNS = 4  # each quarter turn of a character is a class of its own
OMNIGLOT_HELD_OUT = (100, 423)  # validation and test characters; the other 1,100 are for training
GLYPHS_HELD_OUT = (20, 50)
GLYPHS_NAME = "built-in glyphs (stand-in for Omniglot)"


def omniglot(
    ways: int = 5,
    shots: int = 1,
    queries: int = 1,
    *,
    labels: Labels = "shuffled",
    train_classes: int | None = None,
) -> Splits:
    """Omniglot's handwritten characters as 1×28×28 images, ink 1 and paper 0.

    `labels="fixed"` gives each training class one label for ever, and `train_classes` keeps only
    that many training classes. Neither changes the validation or test episodes.
    Raises `DataUnavailable` if the set can be neither read nor downloaded.
    """
    classes = _split(read_omniglot(), *OMNIGLOT_HELD_OUT)
    return make_splits(_limit(classes, train_classes), ways, shots, queries, labels, "Omniglot")


def glyphs(
    ways: int = 5,
    shots: int = 1,
    queries: int = 1,
    *,
    labels: Labels = "shuffled",
    train_classes: int | None = None,
) -> Splits:
    """Like `omniglot`, but on distorted font letters, which need no download."""
    classes = _split(make_glyphs(), *GLYPHS_HELD_OUT)
    return make_splits(_limit(classes, train_classes), ways, shots, queries, labels, GLYPHS_NAME)


def omniglot_or_glyphs(
    ways: int = 5,
    shots: int = 1,
    queries: int = 1,
    *,
    labels: Labels = "shuffled",
    train_classes: int | None = None,
) -> Splits:
    """`omniglot` if it can be read or downloaded, else `glyphs`. Prints which, and why.

    Once that has failed, this process tries no further download.
    """
    credit = "Omniglot (Lake, Salakhutdinov and Tenenbaum 2015)"
    real, note = real_or_stand_in(read_omniglot, "omniglot", credit, GLYPHS_NAME)
    source = omniglot if real else glyphs
    splits = source(ways, shots, queries, labels=labels, train_classes=train_classes)
    print(note)
    return splits


@lru_cache(maxsize=2)  # so that all tasks on one data set share its images
def _split(characters: Characters, validation: int, test: int) -> list[Classes]:
    # Split first: a test character must not be a training character on its side.
    parts = np.split(stable_order(characters.names), [-validation - test, -test])
    return [_rotate(characters, part) for part in parts]


def _rotate(characters: Characters, positions: np.ndarray) -> Classes:
    """Four classes for each character, ordered so that none returns until all have appeared."""
    rounds, places = np.divmod(np.arange(TURNS * len(positions)), len(positions))
    sources, turns = positions[places], (rounds + places) % TURNS
    images = np.empty((len(sources), *characters.drawings.shape[1:]), np.uint8)
    for turn in range(TURNS):
        upright = characters.drawings[sources[turns == turn]]
        images[turns == turn] = np.rot90(upright, turn, axes=(2, 3))
    names = (f"{characters.names[i]} {90 * turn}°" for i, turn in zip(sources, turns, strict=True))
    return Classes(
        examples=images.reshape(-1, 1, *images.shape[2:]),
        sizes=np.full(len(images), images.shape[1]),
        ids=sources * TURNS + turns,
        names=tuple(names),
    )


def _limit(classes: list[Classes], train_classes: int | None) -> list[Classes]:
    if train_classes is None:
        return classes
    train, *held_out = classes
    if positive("train_classes", train_classes) > len(train):
        raise ValueError(f"train_classes is {train_classes}, but there are only {len(train)}.")
    return [train.first(train_classes), *held_out]
