"""Time each chapter's Run All and widgets in a real JupyterLab, and photograph both themes."""

import argparse
import statistics
import tempfile
import threading
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil

from tests.browser.lab import CHROMIUM, jupyter_lab
from tools import pairs

MOVES = 7
LABEL = "c => c.closest('.widget-inline-hbox').querySelector('label').textContent"


@contextmanager
def memory_of_children(pid):
    """Yields a list that gains the gigabytes of the kernel and its workers five times a second."""
    readings, done = [], threading.Event()

    def watch():
        while not done.wait(0.2):
            with suppress(psutil.NoSuchProcess):
                children = psutil.Process(pid).children(recursive=True)
                readings.append(sum(child.memory_info().rss for child in children) / 1e9)

    threading.Thread(target=watch, daemon=True).start()
    try:
        yield readings
    finally:
        done.set()


def measure(lab, chapter):
    cells = pairs.code_cells(pairs.read_stored(chapter))
    pictured = [any("image/png" in x.get("data", ()) for x in cell.outputs) for cell in cells]
    lab.open(chapter.stem)
    with memory_of_children(lab.server_pid) as readings:
        first, seconds = lab.run_all(len(cells), watched=pictured.index(True) + 1)
    print(
        f"{chapter.stem}: first picture {first:.1f} s, Run All {seconds:.1f} s, "
        f"peak {max(readings):.2f} GB"
    )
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
            save_pages(lab, options.screenshots / "light" / chapter.stem)
            lab.set_theme("JupyterLab Dark")
            save_pages(lab, options.screenshots / "dark" / chapter.stem)
    print(f"Screenshots are in {options.screenshots}.")


if __name__ == "__main__":
    main()
