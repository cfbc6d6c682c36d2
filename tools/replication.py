"""Writes docs/replication.md from the recorded results and the estimated costs."""

import math
from collections.abc import Iterator
from typing import Any

import metacourse as mc
from tools.pairs import ROOT, write_text

PAGE = ROOT / "docs" / "replication.md"
INTRODUCTION = """\
# The papers' tables, and ours

Every cell of the TAML and GRE-METL papers' seven tables, in percent, beside what we recorded.
[Chapter 19](../chapters/19_do_the_claims_hold.ipynb) weighs the claims. `make record
ARGS=replication` writes this page from `mc.replication.table()`.

- **Paper** is a quotation. *Own* runs are the authors', and *borrowed* ones come from other papers.
- **Ours** is a far shorter run, often on other data. Compare it with the rows that have the same
  letter, and not with the paper. The letters give the data and the budget.
- **Full size** is the study that repeats the row with the paper's network and budget, and with
  equal tuning. Its file says what the paper leaves open. We have run none of these.
- **Core-hours** are for training one seed of that row, without tuning or compiling. They are
  extrapolated from one step on an AMD EPYC (Zen 3) by `make record ARGS=costs`, so trust only
  their order of magnitude. One H100 ran [such a row](results.md#maml-on-omniglot) in minutes.

```sh
metacourse study taml-table-2                                       # every row
metacourse study taml-table-2 --method MAML --method "entropy TAML"  # two of them
```

The TAML paper's Figure 2 has no numbers. Its study is `taml-figure-2`, and ours is under
[2D navigation](results.md#2d-navigation).
"""


def write_page() -> None:
    write_text(PAGE, page())


def page() -> str:
    tables = mc.replication.table().groupby(["paper", "table"], sort=False)
    lines = (line for (paper, number), rows in tables for line in _table(paper, number, rows))
    return "\n".join([INTRODUCTION, *lines])


def _table(paper: str, number: int, rows: Any) -> Iterator[str]:
    sources = rows.dropna(subset="source")[["study", "source"]].drop_duplicates().to_numpy()
    letters = {(study, text): chr(ord("a") + n) for n, (study, text) in enumerate(sources)}
    yield f"## {paper}, Table {number}\n"
    yield "| Setting | Method | Paper | Run | Ours | Full size | Core-hours |\n" + "|---" * 7 + "|"
    for _, column in rows.groupby("setting", sort=False):
        for row in column.itertuples():
            quoted = f"{row.mean:g} ± {row.plus_minus:g}".removesuffix(" ± nan")
            letter = letters.get((row.study, row.source))
            ours = f"{row.ours:.1f} ± {row.half_width:.1f} ({letter})" if letter else "not run"
            hours = "" if math.isnan(row.core_hours) else f"{row.core_hours:,g}"
            cells = row.setting, row.method, quoted, row.run, ours, f"`{row.paper_size}`", hours
            yield f"| {' | '.join(cells)} |"
    yield ""
    yield from (f"- ({letter}) `{study}`: {text}." for (study, text), letter in letters.items())
    yield ""
