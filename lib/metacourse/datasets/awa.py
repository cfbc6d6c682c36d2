"""Animals with Attributes (Lampert and others 2009; Xian and others 2018), features and photos."""

import io
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from metacourse.datasets.cache import cached, stamp_of
from metacourse.datasets.class_folders import class_files
from metacourse.datasets.download import DataUnavailable, fetch
from metacourse.datasets.folders import cache_folder, data_folder
from metacourse.datasets.photos import Photos, decoded_once
from metacourse.datasets.pictures import read_pictures

URL = "https://cvml.ista.ac.at/AwA2"
MD5 = {
    "AwA2-base.zip": "27998437f72823d8ac314257682b57ca",
    "AwA2-features.zip": "b1735c7b8a9044b1d51903b4c9e9fcd5",
}
CLASSES, ATTRIBUTES = 50, 85
VERSION_1_KINDS = ("surf", "sift", "lss", "rgsift", "phog")
# The test classes of Xian and others' proposed split, none of which is in ImageNet-1k.
OUTSIDE_IMAGENET = (
    *("bat", "blue+whale", "bobcat", "dolphin", "giraffe"),
    *("horse", "rat", "seal", "sheep", "walrus"),
)


@dataclass(frozen=True, eq=False)  # compared by identity, so that it can key a cache
class Animals:
    names: tuple[str, ...]
    attributes: np.ndarray  # classes × attributes
    features: np.ndarray  # images × features
    labels: np.ndarray  # each image's class, from 0


def read_awa2() -> Animals:
    """The official ResNet-101 features, downloaded if they are missing (301 MB)."""
    base = ["classes.txt", "predicate-matrix-continuous.txt"]
    measured = [f"Features/ResNet101/AwA2-{part}.txt" for part in ("features", "labels")]
    files = [_awa2_file(name, "AwA2-base.zip") for name in base]
    files += [_awa2_file(name, "AwA2-features.zip") for name in measured]

    def decode() -> Animals:
        with _usable(files[-1][0]):
            names, attributes, features, labels = (
                _table(*file, dtype)
                for file, dtype in zip(files, (str, "f4", "f4", int), strict=True)
            )
            return _checked(names, attributes, features, labels[:, 0] - 1)

    key = stamp_of(path for path, _ in files)
    return cached(cache_folder() / f"awa2-1-{key}.npz", decode, Animals)


def read_awa2_photos(size: int) -> Photos:
    """From the unpacked image folders. At 14 GB, they are not downloaded unasked."""
    inside = "Animals_with_Attributes2/JPEGImages"
    folders = [data_folder() / "awa" / inside, data_folder() / inside]
    if not (folder := next(filter(Path.is_dir, folders), None)):
        raise DataUnavailable(
            "AwA2's photos are missing",
            f"Unpack {URL}/AwA2-data.zip so that there is {folders[0]}.",
        )
    with _usable(folder):
        if len(classes := class_files(folder)) != CLASSES:
            raise ValueError(f"it has {len(classes)} classes, not {CLASSES}")
        files = [file for own in classes.values() for file in own]

        def decode() -> Photos:
            images = read_pictures(files, size, "photo", progress=True)
            sizes = np.array([*map(len, classes.values())])
            return Photos(tuple(classes), images, sizes, np.array([]))

        return decoded_once("awa2-photos", size, files, decode)


def read_awa1() -> Animals:
    """The first version's hand-crafted features: the square roots of five histograms."""
    folder = data_folder() / "awa"
    if not (path := next(iter(sorted(folder.glob("awa1_features*.npz"))), None)):
        raise DataUnavailable(
            "The features of version 1 of Animals with Attributes are missing",
            f"They have no download; docs/tasks.md says what to put into {folder}.",
        )
    with _usable(folder), np.load(path, allow_pickle=False) as arrays:
        counts = [arrays[kind].astype(np.float32) for kind in VERSION_1_KINDS]
        features = np.hstack([np.sqrt(x / x.sum(1, keepdims=True).clip(1e-9)) for x in counts])
        names = _table(folder / "classes.txt", None, str)
        attributes = _table(folder / "predicate-matrix-continuous.txt", None, "f4")
        return _checked(names, attributes, features, arrays["labels"].astype(int))


def _awa2_file(name: str, archive: str) -> tuple[Path, str | None]:
    """The unpacked file, or else its zip and its name there."""
    inside = f"Animals_with_Attributes2/{name}"
    for folder in (data_folder() / "awa", data_folder()):
        if (folder / inside).is_file():
            return folder / inside, None
    return fetch("awa", f"{URL}/{archive}", f"md5:{MD5[archive]}"), inside


def _table(path: Path, member: str | None, dtype: Any) -> np.ndarray:
    with (zipfile.Path(path, member) if member else path).open("rb") as file:
        return np.loadtxt(io.TextIOWrapper(file, "utf-8-sig"), dtype, ndmin=2)


@contextmanager
def _usable(source: Path) -> Iterator[None]:
    try:
        yield
    except (KeyError, OSError, ValueError, zipfile.BadZipFile) as error:
        raise DataUnavailable(
            f"{source} is not a usable copy of Animals with Attributes: {error}", "Replace it."
        ) from None


def _checked(
    names: np.ndarray, attributes: np.ndarray, features: np.ndarray, labels: np.ndarray
) -> Animals:
    if len(names) != CLASSES or attributes.shape != (CLASSES, ATTRIBUTES):
        raise ValueError(f"it lacks {CLASSES} classes with {ATTRIBUTES} attributes each")
    if len(labels) != len(features):
        raise ValueError(f"it has {len(features):,} rows of features, and {len(labels):,} labels")
    if np.unique(labels).tolist() != list(range(CLASSES)) or not np.isfinite(features).all():
        raise ValueError("its labels are not those of the 50 classes, or a feature is not finite")
    known = np.where(attributes < 0, np.nan, attributes)  # −1 marks a missing value
    filled = np.where(attributes < 0, np.nanmean(known, 0), attributes)
    return Animals(tuple(names[:, -1].tolist()), filled, features, labels)
