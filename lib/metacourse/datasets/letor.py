"""Ranking data in the LETOR (SVMlight) format: `grade qid:7 1:0.3 2:0.9 # comment`."""

import io
import os
import re
import zipfile
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from metacourse.checks import one_of
from metacourse.datasets.download import DataUnavailable
from metacourse.datasets.folders import data_folder

HOME = "https://www.microsoft.com/en-us/research/project/letor-learning-rank-information-retrieval/letor-4-0/"
NAMED_SETS = ("MQ2007", "MQ2008")
PARTS = [f"s{number}.txt" for number in range(1, 6)]  # the folds only repeat these
MOST_GRADE, MOST_FEATURES, MOST_VALUES = 30, 100_000, 2**31
LINES_AT_ONCE = 1000  # scikit-learn copies all query ids so far for each line that it reads


class Rows(NamedTuple):
    """One row for each candidate, in the file's order."""

    features: np.ndarray  # rows × features
    grades: np.ndarray
    query_ids: np.ndarray


def read_letor(
    path: str | os.PathLike[str], features: int | None = None, first: int | None = None
) -> Rows:
    """A file, or a folder or zip that holds LETOR's S1.txt to S5.txt.

    A feature that is left out is 0, so a file may not show how many there are, or the number of the
    `first`. By default those are the highest number found, and 1 unless there is a feature 0.
    """
    path, blocks = Path(path).expanduser(), []
    for name, file in _files(path):
        lines = enumerate(io.TextIOWrapper(file, "utf-8-sig", "replace"), 1)
        while numbered := list(islice(lines, LINES_AT_ONCE)):
            blocks.append(_block(name, numbered))
    if not (count := sum(len(grades) for _, grades, _ in blocks)):
        raise ValueError(f"{path} has no rows.")
    matrices, grades, query_ids = zip(*blocks, strict=True)
    has_zero = any((matrix.indices == 0).any() for matrix in matrices)
    highest = max(matrix.shape[1] for matrix in matrices) - 1
    if (has_zero and first == 1) or (first is None and not has_zero and features == highest + 1):
        raise ValueError(f"{path} may number its features from 0. Give the right first=, 0 or 1.")
    first = one_of("first", int(not has_zero) if first is None else first, 0, 1)
    found = highest + 1 - first
    if not 0 < found <= (width := found if features is None else features):
        raise ValueError(f"{path} has {found} features" + f", not {width}" * bool(found) + ".")
    if count * width > MOST_VALUES:
        raise ValueError(f"{path} has {count:,} × {width:,} values, and the limit is 2³¹.")
    table, start = np.zeros((count, width), np.float32), 0
    for matrix in matrices:
        table[start : start + matrix.shape[0], : matrix.shape[1] - first] = matrix.toarray()[
            :, first:
        ]
        start += matrix.shape[0]
    return Rows(table, np.concatenate(grades).astype(np.int64), np.concatenate(query_ids))


def find_letor(name: str) -> Path:
    """MQ2007 or MQ2008 in the data folder. Their terms allow no automatic download."""
    folder = data_folder() / "letor"
    for path in (folder / name, folder / f"{name}.zip"):
        if path.exists():
            return path
    raise DataUnavailable(
        f"{name} is missing",
        f"Accept its terms at {HOME}, and unpack it so that there is {folder / name / 'S1.txt'}.",
    )


def _files(path: Path) -> Iterator[tuple[str, Any]]:
    if not path.exists():
        raise FileNotFoundError(f"There is no file or folder at {path}.")
    if path.is_dir():
        for part in _parts(path, [*map(str, [*path.glob("*"), *path.glob("*/*")])]):
            with open(part, "rb") as file:
                yield part, file
    elif path.suffix.lower() == ".zip":
        try:
            with zipfile.ZipFile(path) as archive:
                for part in _parts(path, archive.namelist()):
                    with archive.open(part) as member:
                        yield f"{path}/{part}", member
        except zipfile.BadZipFile as error:
            raise ValueError(f"{path} is a damaged zip: {error}.") from None
    else:
        with path.open("rb") as file:
            yield str(path), file


def _parts(path: Path, names: list[str]) -> list[str]:
    found = sorted((Path(n).name.lower(), n) for n in names if Path(n).name.lower() in PARTS)
    if [part for part, _ in found] != PARTS:
        raise ValueError(f"{path} must hold S1.txt to S5.txt, once each. Or name a single file.")
    return [name for _, name in found]


def _block(name: str, numbered: list[tuple[int, str]]) -> tuple[Any, np.ndarray, np.ndarray]:
    rows = [(number, line.partition("#")[0].strip().lower()) for number, line in numbered]
    rows = [(number, row) for number, row in rows if row]
    try:
        return _parse([row for _, row in rows])
    except (ValueError, OverflowError):
        for number, row in rows:  # to find the line at fault
            try:
                _parse([row])
            except (ValueError, OverflowError) as error:
                raise ValueError(f"{name}, line {number}: {_cause(row, error)}.") from None
        raise


def _parse(rows: list[str]) -> tuple[Any, np.ndarray, np.ndarray]:
    from sklearn.datasets import load_svmlight_file  # slow to import

    text = io.BytesIO("\n".join(rows).encode())
    matrix, grades, query_ids = load_svmlight_file(
        text, dtype=np.float32, zero_based=True, query_id=True
    )
    if len(query_ids) != len(rows):
        raise ValueError("it has no qid")
    if not np.isin(grades, np.arange(MOST_GRADE + 1)).all():
        raise ValueError(f"a grade is a whole number from 0 to {MOST_GRADE}, not {grades[0]:g}")
    if not np.isfinite(matrix.data).all():
        raise ValueError("a feature is NaN or infinite")
    if matrix.shape[1] > MOST_FEATURES + 1:
        raise ValueError(f"features are numbered up to {MOST_FEATURES:,}")
    return matrix, grades, query_ids


def _cause(row: str, error: Exception) -> str:
    """scikit-learn's own messages are about its conversions, not about the format."""
    if "\0" in row or "\ufffd" in row:
        return "this is not UTF-8 text. Save or unpack it as such"
    if re.search("[,;]", row):
        return "it has a comma or a semicolon. Separate with spaces or tabs, and write 0.5"
    if not re.match(r"[-+.\de]+\s+qid:-?\d+(\s|$)", row):
        return f"a row starts with a grade and a numbered query, as in '2 qid:7', not {row[:30]!r}"
    if odd := [word for word in row.split()[2:] if not re.fullmatch(r"\d+:[-+.\de]+", word)]:
        return f"a feature is a number and a finite value, as in '3:0.5', not {odd[0][:30]!r}"
    return str(error).rstrip(".")
