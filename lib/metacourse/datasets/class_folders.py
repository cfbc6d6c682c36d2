"""A folder with one subfolder of images for each class."""

import os
import unicodedata
from pathlib import Path

# What systems and photo programs leave beside images. Any other file must be one.
NOT_IMAGES = {".aae", ".csv", ".db", ".ini", ".json", ".md", ".txt", ".xml", ".xmp"}
NOT_CONTENT = {"__MACOSX", "__pycache__", "@eaDir", "Icon\r"}


def images_in(folder: Path) -> list[Path]:
    """All images in the folder and below it, sorted."""
    found: list[Path] = []
    visited = set()

    def refuse(error: OSError) -> None:
        raise error

    for parent, folders, files in os.walk(folder, onerror=refuse, followlinks=True):
        visited.add(os.path.realpath(parent))
        folders[:] = [
            name
            for name in sorted(folders)
            if _counts(name) and os.path.realpath(Path(parent, name)) not in visited
        ]
        paths = (Path(parent, name) for name in files if _counts(name))
        found += (path for path in paths if path.suffix.lower() not in NOT_IMAGES)
    return sorted(found, key=lambda path: [*map(_composed, path.parts)])


def class_files(folder: str | os.PathLike[str]) -> dict[str, list[Path]]:
    """Each class's images, by its name, in sorted order. Files outside any class are ignored."""
    folder = Path(folder).expanduser()
    if not folder.is_dir():
        raise NotADirectoryError(f"There is no folder at {folder}.")
    classes: dict[str, list[Path]] = {}
    for own in sorted(folder.iterdir(), key=lambda path: _composed(path.name)):
        if own.is_dir() and _counts(own.name):
            if not (images := images_in(own)):
                raise ValueError(f"The class {own.name!r} in {folder} has no images.")
            classes.setdefault(_composed(own.name), []).extend(images)
    if len(classes) < 2:
        raise ValueError(
            f"{folder} must hold a folder of images for each of two or more classes, but it has "
            f"{len(classes)}."
        )
    return classes


def _counts(name: str) -> bool:
    return not name.startswith(".") and name not in NOT_CONTENT


def _composed(name: str) -> str:
    """macOS stores é as e and an accent."""
    return unicodedata.normalize("NFC", name)
