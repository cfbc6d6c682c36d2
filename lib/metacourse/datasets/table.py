"""Tables of text, as spreadsheets save them."""

import csv
import io
import re
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

SEPARATORS = ",;\t|"
MOST_TITLE_LINES = 50


class Table(NamedTuple):
    columns: list[str]
    rows: Iterator[tuple[int, list[str]]]  # each with its line number, and a cell for each column
    separator: str

    def place(self, column: str) -> int:
        return [*map(folded, self.columns)].index(folded(column))


def folded(name: str) -> str:
    return name.strip().casefold()


def read_table(content: bytes, name: str, *needed: str) -> Table:
    """The header is the first line with the `needed` columns. Empty rows are left out."""
    from charset_normalizer import from_bytes  # slow to import

    if content.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        raise ValueError(f"{name} is a workbook. Save it as CSV.")
    decoded = from_bytes(content, cp_isolation=["utf_8", "utf_16", "cp1252"], threshold=9).best()
    if decoded is None:
        raise ValueError(f"{name} is not text that can be read. Save it as CSV in UTF-8.")
    lines = io.StringIO(str(decoded), newline=None)
    wanted = set(map(folded, needed))
    for number, line in enumerate(islice(lines, MOST_TITLE_LINES), 1):
        for separator in sorted(SEPARATORS, key=line.count, reverse=True):
            columns = [cell.strip() for cell in _cells(line, separator)]
            if sum(map(bool, columns)) > 1 and wanted <= set(map(folded, columns)):
                named = [folded(column) for column in columns if column]
                if len(set(named)) < len(named):
                    twice = next(column for column in named if named.count(column) > 1)
                    raise ValueError(f"{name} has two columns called {twice!r}.")
                return Table(columns, _rows(name, lines, number, separator, columns), separator)
    start = re.sub(r"\s+", " ", str(decoded)[:80]).strip()
    raise ValueError(
        f"{name} has no header with a column {' and '.join(map(repr, needed))} among others. "
        f"It starts {start!r}."
    )


def _cells(line: str, separator: str) -> list[str]:
    try:
        return next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])
    except csv.Error:
        return []


def _rows(
    name: str, lines: io.StringIO, above: int, separator: str, columns: list[str]
) -> Iterator[tuple[int, list[str]]]:
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    try:
        for cells in reader:
            number, cells = above + reader.line_num, [*map(str.strip, cells)]
            if any(cells[len(columns) :]):
                raise ValueError(
                    f"{name}, line {number} has {len(cells)} cells, and the header {len(columns)}."
                )
            if any(cells):
                yield number, (cells + [""] * len(columns))[: len(columns)]
    except csv.Error as error:
        raise ValueError(f"{name}, line {above + reader.line_num}: {error}.") from None
