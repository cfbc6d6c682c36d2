"""Which outputs a stored notebook keeps, and what makes one unfit to store."""

import re

from nbformat import NotebookNode

from metacourse.course.widgets import WIDGET_VIEW
from tools.pairs import code_cells

_REDRAWN_LINE = re.compile(r"^.*\r(?!\n).*\n?", re.MULTILINE)  # a text progress bar
_UNWANTED_TEXT = {
    "was made on the stand-in data": re.compile("stand-in for (Omniglot|CLINC150|mini-ImageNet)"),
    "shows a path": re.compile(r"(?<![^\s'\"(=])(/[\w.-]+){2,}|\b[A-Z]:\\"),
    "shows a memory address": re.compile(r" at 0x[0-9a-fA-F]+"),
}


def tidy(notebook: NotebookNode) -> None:
    """Remove what means nothing without a running kernel: widgets and progress bars."""
    notebook.metadata.pop("widgets", None)
    for cell in code_cells(notebook):
        kept: list[NotebookNode] = []
        for output in cell.outputs:
            data = output.get("data", {})
            if data.pop(WIDGET_VIEW, None) and "image/png" not in data:
                continue
            # Where a kernel cuts printed text into pieces is a matter of timing.
            if kept and output.output_type == "stream" and kept[-1].get("name") == output.name:
                kept[-1].text += output.text
            else:
                kept.append(output)
        for output in kept:
            if output.output_type == "stream":
                output.text = _REDRAWN_LINE.sub("", output.text)
        cell.outputs = [output for output in kept if output.get("text") != ""]


def problems(notebook: NotebookNode) -> list[str]:
    """Why the notebook's outputs are not those of one clean run on the real data."""
    found = ["the notebook holds widget state"] if "widgets" in notebook.metadata else []
    for number, cell in enumerate(code_cells(notebook), start=1):
        faults = [fault for output in cell.outputs for fault in _faults(output)]
        if cell.execution_count != number:
            faults.append("was not run, or not in order")
        if "execution" in cell.metadata:
            faults.append("holds timestamps")
        found += [f"code cell {number} {fault}" for fault in faults]
    return found


def _faults(output: NotebookNode) -> list[str]:
    data = output.get("data", {})
    text = output.get("text", "") + data.get("text/plain", "")
    if output.output_type == "error":
        return [f"raised {output.ename}"]
    if output.get("name") == "stderr":
        return [f"wrote a warning: {text}"]
    if WIDGET_VIEW in data:
        return ["holds a widget, which GitHub cannot show"]
    return [f"{fault}: {text}" for fault, pattern in _UNWANTED_TEXT.items() if pattern.search(text)]
