"""Keeping decoded characters on disk, so that only the first load is slow."""

import io
import warnings
from collections.abc import Callable
from pathlib import Path

import numpy as np

from metacourse.atomic import write_atomically
from metacourse.datasets.characters import Characters

_loaded: dict[Path, Characters] = {}


def cached(path: Path, decode: Callable[[], Characters]) -> Characters:
    """The characters stored at `path`. A missing or damaged file is made again with `decode`."""
    if path not in _loaded:
        characters = _read(path)
        if characters is None:
            characters = decode()
            _write(path, characters)
        _loaded[path] = characters
    return _loaded[path]


def _read(path: Path) -> Characters | None:
    try:
        # An .npz file is a zip, so reading it verifies a CRC of each array.
        with path.open("rb") as file, np.load(file, allow_pickle=False) as arrays:
            return Characters(tuple(arrays["names"].tolist()), arrays["drawings"])
    except Exception:  # damage shows as any of a dozen errors, and all have the same cure
        return None


def _write(path: Path, characters: Characters) -> None:
    archive = io.BytesIO()
    np.savez(archive, names=characters.names, drawings=characters.drawings)
    try:
        write_atomically(path, archive.getvalue())
    except OSError as error:
        warnings.warn(
            f"The decoded images could not be cached ({error}), so the next load will be slow "
            "too. Set METACOURSE_CACHE to a folder that you can write to.",
            stacklevel=2,
        )
