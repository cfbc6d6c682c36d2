"""Tables of text, as spreadsheets save them."""

import csv
import io
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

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
    readings = from_bytes(content, cp_isolation=["utf_8", "utf_16", "cp1252"], threshold=9)
    # Nearly any bytes are valid in Windows' code page, so that reading comes last.
    if (decoded := min(readings, key=lambda each: each.encoding == "cp1252", default=None)) is None:
        raise ValueError(f"{name} is not text that can be read. Save it as CSV in UTF-8.")
    lines = io.StringIO(str(decoded), newline=None)
    wanted = set(map(folded, needed))
    starts = [(lines.tell(), lines.readline()) for _ in range(MOST_TITLE_LINES)]
    for above, (start, line) in enumerate(starts):
        for separator in sorted(SEPARATORS, key=line.count, reverse=True):
            lines.seek(start)
            reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
            columns = _first_row(reader)
            if sum(map(bool, columns)) > 1 and wanted <= set(map(folded, columns)):
                named = [folded(column) for column in columns if column]
                if len(set(named)) < len(named):
                    twice = next(column for column in named if named.count(column) > 1)
                    raise ValueError(f"{name} has two columns called {twice!r}.")
                return Table(columns, _rows(name, reader, above, columns), separator)
    opening = re.sub(r"\s+", " ", str(decoded)[:80]).strip()
    raise ValueError(
        f"{name} has no header with a column {' and '.join(map(repr, needed))} among others. "
        f"It starts {opening!r}."
    )


def _first_row(reader: Any) -> list[str]:
    try:
        return [" ".join(cell.split()) for cell in next(reader, [])]
    except csv.Error:
        return []


def _rows(
    name: str, reader: Any, above: int, columns: list[str]
) -> Iterator[tuple[int, list[str]]]:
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
