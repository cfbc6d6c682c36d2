"""mini-ImageNet (Vinyals and others 2016; Ravi and Larochelle's split), from images and CSVs."""

import io
import zipfile
import zlib
from collections import defaultdict
from collections.abc import Callable, Iterable
from pathlib import Path, PurePosixPath

import numpy as np

from metacourse.datasets.class_folders import images_in
from metacourse.datasets.download import DataUnavailable
from metacourse.datasets.folders import data_folder
from metacourse.datasets.photos import Photos, decoded_once
from metacourse.datasets.pictures import read_pictures
from metacourse.datasets.table import read_table

LISTS = ("train.csv", "val.csv", "test.csv")


def read_mini_imagenet(size: int = 84) -> Photos:
    """From the data folder's `mini-imagenet`, which holds the lists and images, or a zip of them.

    ImageNet's terms allow no automatic download.
    """
    folder = data_folder() / "mini-imagenet"
    tables = [path for path in folder.rglob("*.[cC][sS][vV]") if path.name.lower() in LISTS]
    archives = sorted(folder.glob("[!.]*.[zZ][iI][pP]"))
    if not tables and len(archives) != 1:
        raise DataUnavailable(
            f"{folder} holds several zips" if archives else "mini-ImageNet is missing",
            f"Put its images/ and {', '.join(LISTS)} into {folder}, or one zip of them. "
            "ImageNet's terms allow no automatic download.",
        )

    def unpacked() -> Photos:
        return _decode(map(Path.as_posix, files), lambda name: Path(name).read_bytes(), size)

    def zipped() -> Photos:
        with zipfile.ZipFile(archives[0]) as archive:
            return _decode(archive.namelist(), archive.read, size)

    try:
        files = [*tables, *images_in(folder)] if tables else archives
        return decoded_once("mini-imagenet", size, files, unpacked if tables else zipped)
    except (OSError, ValueError, zipfile.BadZipFile, zlib.error) as error:
        cause = str(error).rstrip(".")
        raise DataUnavailable(f"{folder} is not a usable copy of mini-ImageNet: {cause}") from None


def _decode(names: Iterable[str], read: Callable[[str], bytes], size: int) -> Photos:
    places = defaultdict(list)
    for name in names:
        places[_key(name)].append(name)

    def find(name: str, where: str = "") -> str:
        if len(found := places.get(_key(name), [])) != 1:
            raise ValueError(f"{where}{name!r} is {'there twice' if found else 'missing'}")
        return found[0]

    classes: dict[str, list[str]] = {}
    parts, listed = [], set()
    for title in LISTS:
        table, own = read_table(read(find(title)), title, "filename", "label"), defaultdict(list)
        file, label = table.place("filename"), table.place("label")
        for line, cells in table.rows:
            where = f"in {title}, line {line}, "
            image = find(cells[file], where)
            if not cells[label] or cells[label] in classes or image in listed:
                raise ValueError(f"{where}the label is empty or another split's, or a repeat")
            own[cells[label]].append(image)
            listed.add(image)
        if not own:
            raise ValueError(f"{title} lists no images")
        classes |= {name: sorted(own[name], key=_key) for name in sorted(own)}
        parts.append(len(own))
    files = [file for own in classes.values() for file in own]
    images = read_pictures(files, size, "squeezed", lambda file: io.BytesIO(read(file)), True)
    return Photos(tuple(classes), images, np.array([*map(len, classes.values())]), np.array(parts))


def _key(name: str) -> str:
    return PurePosixPath(name.replace("\\", "/")).name.lower()
