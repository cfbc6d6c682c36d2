"""A chapter is a pair: NN_name.py holds its cells, and NN_name.ipynb adds their outputs."""

import hashlib
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

import jupytext
import nbformat
from jupytext.config import load_jupytext_configuration_file
from nbformat import NotebookNode

from metacourse.atomic import write_atomically

ROOT = Path(__file__).resolve().parent.parent
BADGE, SET_UP = "badge", "set-up"  # the tags of the two cells that tools.stamp writes

_CONFIG = load_jupytext_configuration_file(str(ROOT / "pyproject.toml"))
_KERNEL = {"name": "python3", "display_name": "Python 3 (ipykernel)", "language": "python"}


def find_chapters(prefixes: Sequence[str] = (), root: Path = ROOT) -> list[Path]:
    """The .py files of all chapters, or of those whose names start with a prefix such as "02"."""
    chapters = sorted(root.glob("chapters/[0-9][0-9]_*.py"))
    for prefix in prefixes:
        if not any(path.name.startswith(prefix) for path in chapters):
            raise ValueError(f"No chapter's name starts with {prefix!r}.")
    return [path for path in chapters if path.name.startswith(tuple(prefixes) or "")]


def read_source(chapter: Path) -> NotebookNode:
    """The chapter's cells, from its .py."""
    cells = jupytext.reads(chapter.read_text(encoding="utf-8"), "py:percent", config=_CONFIG).cells
    for cell, cell_id in zip(cells, _cell_ids(cells), strict=True):
        cell.id = cell_id
    return nbformat.v4.new_notebook(cells=cells, metadata={"kernelspec": _KERNEL})


def read_stored(chapter: Path) -> NotebookNode:
    """The chapter's .ipynb."""
    return nbformat.read(chapter.with_suffix(".ipynb"), as_version=4)


def read_pair(chapter: Path) -> NotebookNode:
    """The chapter's cells, with the stored outputs of those whose code has not changed."""
    notebook = read_source(chapter)
    if chapter.with_suffix(".ipynb").exists():
        old_cells = read_stored(chapter).cells
        stored = dict(zip(_cell_ids(old_cells), old_cells, strict=True))
        for cell in code_cells(notebook):
            if cell.id in stored:
                cell.outputs = stored[cell.id].outputs
                cell.execution_count = stored[cell.id].execution_count
    return notebook


def write_source(chapter: Path, notebook: NotebookNode) -> None:
    """Write the chapter's .py."""
    write_text(chapter, jupytext.writes(notebook, "py:percent", config=_CONFIG))


def write_stored(chapter: Path, notebook: NotebookNode) -> None:
    """Write the chapter's .ipynb."""
    write_text(chapter.with_suffix(".ipynb"), nbformat.writes(notebook) + "\n")
    chapter.touch()  # or Jupyter would take the .ipynb for the newer of the two


def write_text(path: Path, text: str) -> None:
    """Replace a file all at once, so that an interruption cannot leave half of it."""
    write_atomically(path, text.encode())


def code_cells(notebook: NotebookNode) -> list[NotebookNode]:
    """The cells that run."""
    return [cell for cell in notebook.cells if cell.cell_type == "code"]


def _cell_ids(cells: list[NotebookNode]) -> list[str]:
    """Ids made from each cell's own text, so that editing one cell changes no other's."""
    seen: Counter[str] = Counter()
    ids = []
    for cell in cells:
        # Stamping rewrites the set-up cell, which must still count as run.
        text = SET_UP if SET_UP in cell.metadata.get("tags", []) else cell.source
        seen[text] += 1
        ids.append(hashlib.sha256(f"{cell.cell_type} {seen[text]} {text}".encode()).hexdigest()[:8])
    return ids
