"""The recipe of the shipped model for `metacourse classify --model characters`."""

import zipfile
from pathlib import Path

import numpy as np
import torch

import metacourse as mc
from metacourse.datasets import fetch_omniglot, read_omniglot
from metacourse.tasks.classes import Classes
from metacourse.tasks.sampling import draw_distinct

WAYS, NEIGHBOURS = 20, 30


class Neighbours(mc.tasks.Classification):
    """An episode's classes lie close in the list, and so mostly in one alphabet, as a user's do."""

    def _draw_classes(self, rng: np.random.Generator, count: int) -> np.ndarray:
        first = rng.integers(len(self._classes), size=(count, 1))
        return (first + draw_distinct(rng, np.full(count, NEIGHBOURS), WAYS)) % len(self._classes)


def background_tasks() -> Neighbours:
    """The 30 background alphabets alone. Each turn and mirror image is a class of its own."""
    source, characters = fetch_omniglot()["images_background"], read_omniglot()
    root = source if source.is_dir() else zipfile.Path(source, "images_background/")
    alphabets = {folder.name for folder in root.iterdir()}
    kept = characters.drawings[[name.split("/")[0] in alphabets for name in characters.names]]
    assert len(kept) == 964
    views = [np.rot90(x, turn, (2, 3)) for x in (kept, kept[..., ::-1]) for turn in range(4)]
    ids = np.arange(8 * len(kept))
    examples = np.concatenate(views).reshape(-1, 1, 28, 28)
    classes = Classes(examples, np.full(len(ids), 20), ids, tuple(map(str, ids)))
    return Neighbours(classes, WAYS, 1, 3, "shuffled", "Omniglot's 30 background alphabets")


def ship_characters(scratch: Path, path: Path) -> None:
    torch.manual_seed(0)
    learner = mc.Prototypical(mc.models.Encoder(48, halvings=3))
    mc.meta_train(learner, background_tasks(), 7000, 1, lr=3e-3, checkpoint=scratch / "run")
    mc.save(learner, path)
