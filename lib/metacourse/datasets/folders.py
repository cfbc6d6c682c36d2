"""Where data sets, and files derived from them, are kept."""

import os
from pathlib import Path

from platformdirs import user_cache_path


def cache_folder() -> Path:
    """The user's folder for what can be made again: `METACOURSE_CACHE`, or the system's usual."""
    chosen = os.environ.get("METACOURSE_CACHE")
    return Path(chosen).expanduser() if chosen else user_cache_path("metacourse", appauthor=False)


def data_folder() -> Path:
    """The folder with one subfolder per data set: `METACOURSE_DATA`, or else the cache folder."""
    chosen = os.environ.get("METACOURSE_DATA")
    return Path(chosen).expanduser() if chosen else cache_folder()


def download_folder(data_set: str) -> Path:
    """Where a missing file of `data_set` goes: the data folder, unless that is read-only."""
    folder = data_folder().absolute() / data_set
    existing = next((path for path in (folder, *folder.parents) if os.path.exists(path)), folder)
    return folder if os.access(existing, os.W_OK) else cache_folder() / data_set
