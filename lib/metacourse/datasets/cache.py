"""Keeping decoded data on disk, so that only the first load is slow."""

import hashlib
import warnings
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from metacourse.atomic import atomically

Data = TypeVar("Data")  # a dataclass of `names` and of arrays

_loaded: dict[Path, Any] = {}


def stamp_of(files: Iterable[Path]) -> str:
    """A key for a cache file, which changes with any file's place, size or times."""
    stats = ((file.absolute(), file.stat()) for file in files)
    stamps = [(path, stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns) for path, stat in stats]
    return hashlib.sha256(ascii(stamps).encode()).hexdigest()[:16]


def cached(path: Path, decode: Callable[[], Data], kind: type[Data]) -> Data:
    """The data in the file NAME-STAMP.npz. A missing or damaged one is made with `decode`."""
    if path not in _loaded:
        data = _read(path, kind)
        if data is None:
            data = decode()
            _write(path, data)
        _loaded[path] = data
    return _loaded[path]


def _read(path: Path, kind: Any) -> Any:
    try:
        # An .npz file is a zip, so reading it verifies a CRC of each array.
        with path.open("rb") as file, np.load(file, allow_pickle=False) as arrays:
            return kind(**dict(arrays) | {"names": tuple(arrays["names"].tolist())})
    except Exception:  # damage shows as any of a dozen errors, and all have the same cure
        return None


def _write(path: Path, data: Any) -> None:
    try:
        with atomically(path) as file:
            np.savez(file, **vars(data))
        for stale in {*path.parent.glob(f"{path.stem.rpartition('-')[0]}-*.npz")} - {path}:
            stale.unlink(missing_ok=True)  # made from an earlier state of the source
    except OSError as error:
        warnings.warn(
            f"The decoded images could not be cached ({error}), so the next load will be slow "
            "too. Set METACOURSE_CACHE to a folder that you can write to.",
            stacklevel=2,
        )
