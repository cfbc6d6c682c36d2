"""Time each chapter's Run All and widgets in a real JupyterLab, and save screenshots."""

import argparse
import statistics
import tempfile
from pathlib import Path

from tests.browser.lab import CHROMIUM, jupyter_lab
from tools import pairs

MOVES = 7
LABEL = "c => c.closest('.widget-inline-hbox').querySelector('label').textContent"


def measure(lab, chapter):
    lab.open(chapter.stem)
    seconds = lab.run_all(len(pairs.code_cells(pairs.read_source(chapter))))
    print(f"{chapter.stem}: Run All {seconds:.1f} s")
    for number, explorer in enumerate(lab.explorers.all(), start=1):
        for control in lab.controls(explorer):
            label = control.evaluate(LABEL)
            times = [lab.move(explorer, control) for _ in range(MOVES)]
            print(
                f"  widget {number}, {label}: "
                f"median {statistics.median(times):.0f} ms, slowest {max(times):.0f} ms"
            )


def save_pages(lab, stem):
    """Screenshots of the notebook from top to bottom."""
    scroller = lab.page.locator(".jp-NotebookPanel .jp-WindowedPanel-outer")
    height, step = scroller.evaluate("s => [s.scrollHeight, s.clientHeight - 60]")
    for number, top in enumerate(range(0, height, step), start=1):
        scroller.evaluate("(s, top) => s.scrollTo(0, top)", top)
        scroller.screenshot(path=f"{stem}-{number:02}.png")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("prefixes", nargs="*", metavar="NN", help="which chapters (default: all)")
    parser.add_argument("--screenshots", type=Path, default=pairs.ROOT / "build/screenshots")
    options = parser.parse_args()
    if not CHROMIUM:
        parser.error("there is no chromium on the PATH, and CHROMIUM is not set")
    for chapter in pairs.find_chapters(options.prefixes):
        with tempfile.TemporaryDirectory() as folder, jupyter_lab(Path(folder)) as lab:
            measure(lab, chapter)
            save_pages(lab, options.screenshots / chapter.stem)
    print(f"Screenshots are in {options.screenshots}.")


if __name__ == "__main__":
    main()
