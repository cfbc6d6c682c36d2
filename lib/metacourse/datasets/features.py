"""A CSV with one row for each example: its label, and numbers."""

import os
import re
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from metacourse.checks import check_names, one_of
from metacourse.datasets.table import Table, folded, read_table

MOST_BYTES = 2**30
FEWEST_TO_TELL = 6  # rows, before a rising column is taken for their numbers


def read_features(
    path: str | os.PathLike[str], label: str, ignore: Sequence[str], decimal: str | None
) -> tuple[np.ndarray, list[str]]:
    """Rows × features, and the labels. Columns without a name, such as row numbers, are dropped."""
    path, ignore = Path(path).expanduser(), [ignore] if isinstance(ignore, str) else ignore
    if path.stat().st_size > MOST_BYTES:
        raise ValueError(f"{path} is larger than 1 GB. Load it yourself, and use from_tensors.")
    table = read_table(path.read_bytes(), str(path), label)
    check_names(map(folded, ignore), map(folded, table.columns), "column to ignore")
    dropped = {"", *map(folded, [label, *ignore])}
    kept = [place for place, name in enumerate(table.columns) if folded(name) not in dropped]
    numbers, place = _Numbers(path, table, kept, decimal), table.place(label)
    rows, labels = [], []
    for line, cells in table.rows:
        if not cells[place]:
            raise ValueError(f"{path}, line {line} has no {label}.")
        rows.append(numbers.read(line, [cells[each] for each in kept]))
        labels.append(cells[place])
    if not rows or not kept:
        raise ValueError(f"{path} has no {'columns of features' if rows else 'rows'}.")
    numbers.check_signs()
    x = np.stack(rows)
    counting = (x[1:] > x[:-1]).all(0) & (x % 1 == 0).all(0) & (len(x) >= FEWEST_TO_TELL)
    for name in np.array(numbers.names)[counting]:
        raise ValueError(
            f"In {path}, the column '{name}' counts the rows, which can give the labels away. "
            f"Pass ignore=['{name}']."
        )
    return x.astype(np.float32), labels


class _Numbers:
    """Reads 0.5 and 0,5 alike, and refuses a file in which either sign could mark thousands."""

    def __init__(self, path: Path, table: Table, kept: list[int], decimal: str | None) -> None:
        self.path, self.names = path, [table.columns[place] for place in kept]
        self.decimal = one_of("decimal", decimal, None, ".", ",")
        self.usual = "." if table.separator == "," else ","
        self.first: dict[str, str] = {}  # where each sign first stands
        self.sure: set[str] = set()  # the signs that somewhere cannot mark thousands

    def read(self, line: int, cells: list[str]) -> np.ndarray:
        row = "\0".join(cells)
        for sign in ".,":
            if sign in row and sign not in self.sure:
                own = [cell for cell in cells if sign in cell]
                self.first.setdefault(sign, f"line {line} has {own[0]}")
                if not all(_grouped(cell, sign) for cell in own):
                    self.sure.add(sign)
        plain = cells
        if self.decimal and (other := ".,".replace(self.decimal, "")) in row:
            plain = [x.replace(other, "" if _grouped(x, other) else "?") for x in cells]
        if "," in row:
            plain = [cell.replace(",", ".") for cell in plain]
        if (values := _finite(plain)) is None:
            at = next(place for place, cell in enumerate(plain) if _finite([cell]) is None)
            raise ValueError(
                f"{self.path}, line {line}: {self.names[at]!r} is {cells[at][:30]!r}, not a finite "
                "number. Mend it, name the column in ignore=, or give the decimal= sign."
            )
        return values

    def check_signs(self) -> None:
        unsure = self.first.keys() - self.sure - {"."}.intersection(self.usual)
        if self.decimal is None and (unsure or len(self.first) > 1):
            raise ValueError(
                f"In {self.path}, {' and '.join(self.first.values())}, which may mark thousands. "
                "Pass decimal='.' or decimal=','."
            )


def _grouped(cell: str, sign: str) -> bool:
    return bool(re.fullmatch(rf"[-+]?[1-9]\d?\d?([{sign}]\d\d\d)+([^{sign}\d]\d*)?", cell))


def _finite(cells: list[str]) -> np.ndarray | None:
    try:
        values = np.array(cells, np.float64)
    except ValueError:
        return None
    return values if (abs(values) < 3e38).all() else None
