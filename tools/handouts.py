"""Write students' copies of the chapters: notebooks with hints, but no solutions or outputs."""

import argparse
import re
from collections.abc import Sequence
from pathlib import Path

import nbformat
from nbformat import NotebookNode

from tools import pairs

SOLUTION = re.compile(r"\s*<details>\s*<summary>Solution</summary>.*?</details>", re.DOTALL)
# Not "chapters", since jupytext pairs the notebooks in any folder of that name within the course.
NOTEBOOKS = "notebooks"


def handout(chapter: Path) -> NotebookNode:
    notebook = pairs.read_source(chapter)
    for cell in notebook.cells:
        if cell.cell_type == "markdown":
            cell.source = SOLUTION.sub("", cell.source)
    return notebook


def export(folder: Path, prefixes: Sequence[str] = ()) -> list[Path]:
    """Notebooks that are there already may hold someone's work, and are never replaced."""
    targets = {x: folder / NOTEBOOKS / f"{x.stem}.ipynb" for x in pairs.find_chapters(prefixes)}
    if taken := [path for path in targets.values() if path.exists()]:
        raise ValueError(f"{taken[0]} exists. Move it away, or name another folder.")
    (folder / NOTEBOOKS).mkdir(parents=True, exist_ok=True)
    for chapter, target in targets.items():
        pairs.write_text(target, nbformat.writes(handout(chapter)) + "\n")
    (folder / "docs").mkdir(exist_ok=True)
    for page in pairs.ROOT.glob("docs/*.md"):  # to which the chapters link
        if not (copy := folder / "docs" / page.name).exists():
            text = page.read_text(encoding="utf-8")
            pairs.write_text(copy, text.replace("](../chapters/", f"](../{NOTEBOOKS}/"))
    return [*targets.values()]


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m tools.handouts", description=__doc__)
    parser.add_argument("prefixes", nargs="*", metavar="NN", help="which chapters (default: all)")
    parser.add_argument("--folder", type=Path, default=Path("build/handouts"))
    options = parser.parse_args()
    try:
        written = export(options.folder, options.prefixes)
    except (OSError, ValueError) as error:
        raise SystemExit(str(error)) from error
    print(f"{len(written)} written to {options.folder / NOTEBOOKS}.")


if __name__ == "__main__":
    main()
