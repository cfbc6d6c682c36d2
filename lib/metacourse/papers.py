"""What the papers report. These are quotations, from other splits and budgets than ours."""

from typing import TYPE_CHECKING

from metacourse.shipped import shipped_path

if TYPE_CHECKING:
    from pandas import DataFrame


def tables() -> "DataFrame":
    """Each cell of both papers' seven tables, in percent. A `run` is "own" or "borrowed"."""
    return _read("paper-tables.csv")


def quoted(paper: str, table: int, setting: str) -> "DataFrame":
    """One column of a table, by method. Where the authors reran a borrowed figure, their own."""
    cells = tables().query("paper == @paper and table == @table and setting == @setting")
    if cells.empty:
        raise ValueError(f"The paper {paper} has no Table {table} of {setting}.")
    return cells.drop_duplicates("method", keep="last").set_index("method")


def omniglot() -> "DataFrame":
    """Each method's published accuracy at 5-way 1-shot, and its `source`."""
    return _read("published-omniglot.csv").set_index("method")


def _read(name: str) -> "DataFrame":
    import pandas as pd  # slow to import

    return pd.read_csv(shipped_path(name))
