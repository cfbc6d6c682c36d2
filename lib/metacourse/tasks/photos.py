"""Few-shot tasks on colour images: mini-ImageNet, its two stand-ins, and AwA2's photos."""

from functools import lru_cache
from typing import Any

import numpy as np
import torch.nn.functional as F
from torch import Tensor

from metacourse.checks import positive, whole
from metacourse.datasets import DataUnavailable
from metacourse.datasets.awa import read_awa2_photos
from metacourse.datasets.cifar import read_cifar100
from metacourse.datasets.emblems import make_emblems
from metacourse.datasets.mini_imagenet import read_mini_imagenet
from metacourse.datasets.photos import Photos
from metacourse.tasks.animals import divide_animals
from metacourse.tasks.base import Episodes, Seed, Splits
from metacourse.tasks.classes import Classes
from metacourse.tasks.classification import Classification
from metacourse.tasks.sampling import generator, send, stable_order
from metacourse.tasks.standing_in import real_or_stand_in

FULL_SIZE, MOST_SIDE = 60_000, 512
CIFAR_NAME = "CIFAR-100 (stand-in for mini-ImageNet)"
EMBLEMS_NAME = "built-in emblems (stand-in for mini-ImageNet)"
Parts = tuple[tuple[int, ...], ...]  # the classes of each split


def mini_imagenet(
    ways: int = 5, shots: int = 1, queries: int = 15, *, size: int = 84, augment: bool = False
) -> Splits:
    """3 × size × size photos of 64 training, 16 validation and 20 test classes.

    The name says so if your copy has fewer than the 60,000 images. With `augment`, training images
    are mirrored and shifted at random.
    """
    photos = read_mini_imagenet(_side(size))
    count, ends = len(photos.images), np.cumsum([0, *photos.parts])
    name = "mini-ImageNet" + f" ({count:,} of its {FULL_SIZE:,} images)" * (count < FULL_SIZE)
    parts = tuple(map(tuple, map(range, ends, ends[1:])))
    splits = _splits(photos, parts, ways, shots, queries, name)
    if not augment:
        return splits
    classes, name = _classes(photos, parts)[0], f"{splits.train.name}, augmented"
    return splits._replace(train=Augmented(classes, ways, shots, queries, "shuffled", name))


def cifar100(ways: int = 5, shots: int = 1, queries: int = 15) -> Splits:
    """3 × 32 × 32 photos, in a split of our own into 64, 16 and 20 classes."""
    photos = read_cifar100()
    return _splits(photos, _at_random(photos), ways, shots, queries, CIFAR_NAME)


def emblems(ways: int = 5, shots: int = 1, queries: int = 15, *, size: int = 42) -> Splits:
    """Like `mini_imagenet`, but on 40 generated images a class, which need no download."""
    photos = make_emblems(_side(size))
    return _splits(photos, _at_random(photos), ways, shots, queries, EMBLEMS_NAME)


def photos_or_stand_in(ways: int = 5, shots: int = 1, queries: int = 15) -> Splits:
    """At 32 pixels: `mini_imagenet`, or else `cifar100`, or else `emblems`. Prints which."""
    try:
        splits = mini_imagenet(ways, shots, queries, size=32)
        note = "Using mini-ImageNet (Vinyals and others 2016; Ravi and Larochelle 2017)."
    except DataUnavailable as error:
        real, note = real_or_stand_in(read_cifar100, "cifar100", CIFAR_NAME, EMBLEMS_NAME)
        splits = cifar100(ways, shots, queries) if real else emblems(ways, shots, queries, size=32)
        note = f"{error.reason}. {note}"
    print(note)
    return splits


def animal_photos(
    ways: int = 5, shots: int = 5, queries: int = 15, *, size: int = 84, split: int = 0
) -> Splits:
    """AwA2's photos, if you have them, in the 30, 5 and 15 classes that `animals` has."""
    photos = read_awa2_photos(_side(size))
    parts = divide_animals(photos.names, whole("split", split))
    return _splits(photos, parts, ways, shots, queries, "AwA2's photos")


class Augmented(Classification):
    """Each image is mirrored or not, and each half of a batch is shifted by up to an eighth."""

    def sample(self, count: int, seed: Seed = 0) -> Episodes:
        drawn, rng = super().sample(count, seed), generator(seed, "augment")

        def changed(x: Tensor) -> Tensor:
            side, most = x.shape[-1], x.shape[-1] // 8
            mirrored = send(rng.random((*x.shape[:2], 1, 1, 1)) < 0.5, x.device)
            padded = F.pad(x.flip(-1).where(mirrored, x), (most,) * 4 + (0, 0), "reflect")
            top, left = rng.integers(2 * most + 1, size=2)
            return padded[..., top : top + side, left : left + side].contiguous()

        return drawn._replace(support_x=changed(drawn.support_x), query_x=changed(drawn.query_x))

    def describe(self) -> dict[str, Any]:
        return super().describe() | {"augmented": True}


class FewerClasses(Classification):
    """Where a split has fewer classes than the model has outputs, the last labels go unused."""

    def __init__(self, classes: Classes, ways: int, shots: int, queries: int, name: str) -> None:
        super().__init__(classes, len(classes), shots, queries, "shuffled", name)
        self.ways = ways

    def sample(self, count: int, seed: Seed = 0) -> Episodes:
        drawn = super().sample(count, seed)
        return drawn._replace(classes=F.pad(drawn.classes, (0, self.ways - self.drawn), value=-1))

    @property
    def protocol(self) -> str:
        return super().protocol + f", with only {self.drawn} classes" * (self.drawn < self.ways)


def _side(size: int) -> int:
    if positive("size", size) > MOST_SIDE:
        raise ValueError(f"All images are held in memory, so size is at most {MOST_SIDE}.")
    return size


def _at_random(photos: Photos) -> Parts:
    parts = np.split(stable_order(photos.names), [-36, -20])
    return tuple(tuple(sorted(part.tolist())) for part in parts)


def _splits(photos: Photos, parts: Parts, ways: int, shots: int, queries: int, name: str) -> Splits:
    name = f"{name} at {photos.images.shape[-1]} px"

    def tasks(classes: Classes, split: str) -> Classification:
        if split == "validation" and len(classes) < ways:
            return FewerClasses(classes, ways, shots, queries, f"{name}, {split}")
        return Classification(classes, ways, shots, queries, "shuffled", f"{name}, {split}")

    return Splits(*map(tasks, _classes(photos, parts), Splits._fields))


@lru_cache(maxsize=2)  # so that all tasks on one data set share its images
def _classes(photos: Photos, parts: Parts) -> list[Classes]:
    everything = Classes(photos.images, photos.sizes, np.arange(len(photos.names)), photos.names)
    return [everything.select(np.array(part)) for part in parts]
