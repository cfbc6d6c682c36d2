"""Downloading one file, which is kept only if its checksum is right."""

import os
import shutil
from pathlib import Path

from tqdm import tqdm

from metacourse.atomic import atomically
from metacourse.datasets.folders import cache_folder, data_folder, download_folder

CONNECT_SECONDS = 3
SILENCE_SECONDS = 30  # between two packets; the whole download may take as long as it needs


class DataUnavailable(RuntimeError):
    """A data set cannot be read or downloaded. The message says how to get it."""

    def __init__(self, reason: str, remedy: str = "") -> None:
        super().__init__(f"{reason}. {remedy}".strip())
        self.reason = reason


def offline() -> bool:
    return os.environ.get("METACOURSE_OFFLINE", "") not in ("", "0")


def fetch(data_set: str, url: str, checksum: str, may_download: bool = True) -> Path:
    """The file that `url` ends in, from the data set's folder, or else downloaded."""
    name = url.rpartition("/")[2]
    for folder in (data_folder(), cache_folder()):
        if os.path.exists(folder / data_set / name):
            return folder / data_set / name
    if not may_download:
        raise DataUnavailable(f"{name} is missing")
    return download(url, checksum, download_folder(data_set) / name)


def copy_from_cache(data_set: str) -> None:
    """Give the data folder what was once downloaded to the cache, which only its owner sees."""
    target = download_folder(data_set)
    for file in filter(Path.is_file, (cache_folder() / data_set).glob("*")):
        if not (target / file.name).exists():
            with file.open("rb") as source, atomically(target / file.name) as copy:
                shutil.copyfileobj(source, copy)


def download(url: str, checksum: str, target: Path) -> Path:
    """Fetch `url` to `target`, with a progress bar. `checksum` is SHA-256, or starts "md5:"."""
    by_hand = f"download {url} yourself and save it as {target}."
    if offline():
        raise DataUnavailable(
            f"{target.name} is missing and METACOURSE_OFFLINE forbids downloads",
            f"Unset it, or {by_hand}",
        )

    import pooch  # slow to import, and rarely needed
    import requests

    pooch.get_logger().setLevel("WARNING")  # the bar says enough
    # Our own bar, because pooch leaves its bar open on a failure. It sets the real total.
    bar = tqdm(desc=target.name, total=1, unit="B", unit_scale=True, leave=False)
    downloader = pooch.HTTPDownloader(progressbar=bar, timeout=(CONNECT_SECONDS, SILENCE_SECONDS))
    try:
        with bar:
            pooch.retrieve(url, checksum, target.name, target.parent, downloader=downloader)
    except (OSError, ValueError) as error:
        match error:
            case requests.HTTPError(response=requests.Response(status_code=status)):
                cause = f"the server answered with status {status}"
            case requests.exceptions.SSLError():
                cause = "no secure connection could be made"
            case requests.RequestException():
                cause = "there is no connection, or it was cut off"
            case ValueError():
                cause = "the checksum is wrong (a cut-off file, or a web page in its place)"
            case _:
                cause = f"it could not be saved ({error})"
        raise DataUnavailable(
            f"{target.name} could not be downloaded: {cause}",
            f"Nothing was kept. Try again, or {by_hand}",
        ) from None
    # pooch's file is private. Whoever may read its folder, such as a class, should read it too.
    target.chmod(target.parent.stat().st_mode & 0o644)
    return target
