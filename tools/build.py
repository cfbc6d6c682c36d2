"""Run chapters on the real data, and store their outputs in the .ipynb beside each .py."""

import argparse
import base64
import tempfile
import time
from pathlib import Path

from nbclient import NotebookClient
from nbclient.exceptions import CellExecutionError

from metacourse.atomic import write_atomically
from metacourse.datasets import DataUnavailable, read_clinc150, read_omniglot
from tools import outputs, pairs
from tools.colab import stamp_cells
from tools.stamp import read_address


def build(chapter: Path, run: bool = True) -> None:
    """Bring the chapter's .ipynb up to date. A run that goes wrong leaves it as it was."""
    source = pairs.read_source(chapter)
    stamp_cells(source, chapter.stem, read_address())
    if source != pairs.read_source(chapter):
        pairs.write_source(chapter, source)
    notebook = pairs.read_source(chapter) if run else pairs.read_pair(chapter)
    if run:
        with tempfile.TemporaryDirectory() as folder:
            client = NotebookClient(notebook, record_timing=False, store_widget_state=False)
            client.execute(cwd=folder)
        del notebook.metadata["language_info"]  # names this machine's Python
    outputs.tidy(notebook)
    if problems := outputs.problems(notebook):
        raise ValueError("\n  ".join([f"{chapter.stem} was not stored:", *problems]))
    pairs.write_stored(chapter, notebook)
    for cell in pairs.code_cells(notebook):
        if "readme" in cell.metadata.get("tags", []):
            picture = chapter.parents[1] / "docs" / "pictures" / f"{chapter.stem}.png"
            write_atomically(picture, base64.b64decode(cell.outputs[-1].data["image/png"]))


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m tools.build", description=__doc__)
    parser.add_argument("prefixes", nargs="*", metavar="NN", help="which chapters (default: all)")
    parser.add_argument(
        "--text-only", action="store_true", help="copy changed prose, and keep the outputs"
    )
    options = parser.parse_args()
    try:
        chapters = pairs.find_chapters(options.prefixes)
        if not options.text_only:
            read_omniglot()  # these raise where a chapter would use a stand-in
            read_clinc150()
        for chapter in chapters:
            start = time.perf_counter()
            build(chapter, run=not options.text_only)
            print(f"{chapter.stem}: stored after {time.perf_counter() - start:.0f} s")
    except (ValueError, DataUnavailable, CellExecutionError) as error:
        raise SystemExit(str(error)) from error


if __name__ == "__main__":
    main()
