"""A set of colour images, held as bytes."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from metacourse.datasets.cache import cached, stamp_of
from metacourse.datasets.folders import cache_folder


@dataclass(frozen=True, eq=False)
class Photos:
    """Training classes come first, then those for validation and the test, where that is fixed."""

    names: tuple[str, ...]
    images: np.ndarray  # all of the first class, then the second... × 3 × size × size, uint8
    sizes: np.ndarray  # how many images each class has
    parts: np.ndarray  # how many classes each split has


def decoded_once(
    name: str, size: int, files: Iterable[Path], decode: Callable[[], Photos]
) -> Photos:
    """From the cache folder, until one of `files` changes."""
    return cached(cache_folder() / f"{name}-1-{size}-{stamp_of(files)}.npz", decode, Photos)
