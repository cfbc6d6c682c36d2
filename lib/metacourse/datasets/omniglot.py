"""Omniglot (Lake, Salakhutdinov and Tenenbaum 2015; MIT licence), read as 28×28 drawings."""

import io
import os
import zipfile
import zlib
from collections import defaultdict
from collections.abc import Callable, Iterable
from pathlib import Path

import numpy as np
from tqdm import tqdm

from metacourse.datasets.cache import cached, stamp_of
from metacourse.datasets.characters import DRAWINGS, SIDE, Characters
from metacourse.datasets.download import DataUnavailable, fetch
from metacourse.datasets.folders import cache_folder, data_folder

URL = "https://raw.githubusercontent.com/brendenlake/omniglot/master/python"
SHA256 = {
    "images_background": "ad41ab679c8b5d90b271ef46be6987cc81211774a695c29dcc5367b2b26ee640",
    "images_evaluation": "1f61a8f3366785b057fc117d9228e78a16e3d976c8953b2a10fcc74cf0609cee",
}
CHARACTER_COUNTS = {"images_background": 964, "images_evaluation": 659}
ORIGINAL_SIZE = (105, 105)
CACHE_VERSION = 1  # raise it whenever decoding changes


def fetch_omniglot(may_download: bool = True) -> dict[str, Path]:
    """The zip or unpacked folder of each half of Omniglot, downloaded if it is missing."""
    return {
        part: _find(part) or fetch("omniglot", f"{URL}/{part}.zip", checksum, may_download)
        for part, checksum in SHA256.items()
    }


def read_omniglot(may_download: bool = True) -> Characters:
    """All 1,623 characters, sorted by their names, such as "Greek/character07"."""
    sources = fetch_omniglot(may_download)
    key = "".join(map(_stamp, sources.values()))
    path = cache_folder() / f"omniglot-{CACHE_VERSION}-{key}.npz"
    return cached(path, lambda: _decode(sources), Characters)


def _find(part: str) -> Path | None:
    data = data_folder()
    folders = [
        data / "omniglot",
        data / "omniglot" / "omniglot-py",  # torchvision's name for its folder
        data / "omniglot-py",
        cache_folder() / "omniglot",
    ]
    paths = (folder / name for folder in folders for name in (f"{part}.zip", part))
    return next(filter(os.path.exists, paths), None)


def _unusable(source: Path, cause: object) -> DataUnavailable:
    return DataUnavailable(
        f"{source} is not a usable copy of Omniglot: {cause}",
        f"Move it away and run `metacourse download omniglot`, or replace it with "
        f"{URL}/{source.stem}.zip.",
    )


def _stamp(source: Path) -> str:
    try:
        return stamp_of(map(Path, _files_in(source)) if source.is_dir() else [source])
    except OSError as error:
        raise _unusable(source, error) from None


def _files_in(folder: Path) -> list[str]:
    tree = os.walk(folder.absolute(), followlinks=True)
    return sorted(os.path.join(parent, file) for parent, _, files in tree for file in files)


def _decode(sources: dict[str, Path]) -> Characters:
    drawings: dict[str, np.ndarray] = {}
    for part, source in sources.items():
        try:
            if source.is_dir():
                drawings |= _decode_part(part, _files_in(source), lambda p: Path(p).read_bytes())
            else:
                with zipfile.ZipFile(source) as archive:
                    drawings |= _decode_part(part, archive.namelist(), archive.read)
        except (
            OSError,
            ValueError,
            EOFError,
            RuntimeError,
            zipfile.BadZipFile,
            zlib.error,
        ) as error:
            raise _unusable(source, error) from None
    names = tuple(sorted(drawings))
    return Characters(names, np.stack([drawings[name] for name in names]))


def _decode_part(
    part: str, names: Iterable[str], read: Callable[[str], bytes]
) -> dict[str, np.ndarray]:
    files = _files_by_character(names)
    if len(files) != CHARACTER_COUNTS[part]:
        raise ValueError(
            f"it has {len(files)} folders like <alphabet>/<character>/*.png, "
            f"not {CHARACTER_COUNTS[part]}"
        )
    for character, own in files.items():
        if len(own) != DRAWINGS:
            raise ValueError(f"{character} has {len(own)} drawings, not {DRAWINGS}")
    progress = tqdm(files.items(), f"Decoding {part}", leave=False, disable=None)
    return {
        character: np.stack([_shrink(name, read(name)) for name in own])
        for character, own in progress
    }


def _files_by_character(names: Iterable[str]) -> dict[str, list[str]]:
    files = defaultdict(list)
    for name in sorted(names):
        parts = name.replace("\\", "/").split("/")[-3:]  # alphabet, character, drawing
        # Hidden files are not drawings: macOS adds a "._x.png" for each "x.png".
        if len(parts) == 3 and name.endswith(".png") and not any(p.startswith(".") for p in parts):
            files["/".join(parts[:2])].append(name)
    return files


def _shrink(name: str, png: bytes) -> np.ndarray:
    """The benchmark's usual recipe. `read_pictures` would guess each drawing's paper and ink."""
    from PIL import Image  # needed for the first load only

    try:
        # Grey first: Pillow resizes a one-bit image by nearest neighbour, whatever it is told.
        image = Image.open(io.BytesIO(png), formats=["PNG"]).convert("L")
    except (OSError, SyntaxError):
        raise ValueError(f"{name} is not a readable PNG image") from None
    if image.size != ORIGINAL_SIZE:
        raise ValueError(f"{name} is {image.width}×{image.height}, not 105×105")
    return 255 - np.asarray(image.resize((SIDE, SIDE), Image.Resampling.LANCZOS))
