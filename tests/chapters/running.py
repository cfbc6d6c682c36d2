"""Runs a chapter under nbmake, alone in a folder, with the audits of audit.py added to it."""

import subprocess
import sys
from pathlib import Path

import nbformat

from tests.chapters.exercises import find_exercises
from tests.chapters.wrong_answers import WRONG_ANSWERS


def run_audited(notebook, path: Path, *nbmake_options: str) -> None:
    """Save an audited copy of `notebook` as `path`, and fail unless it runs through."""
    audits = f"__import__('runpy').run_path({str(Path(__file__).with_name('audit.py'))!r})"
    cells = list(notebook.cells)
    for name, function, solution, position in reversed(find_exercises(notebook)):
        arguments = (name, function, solution, WRONG_ANSWERS.get(name))
        call = f"{audits}['audit_exercise'](globals(), *{arguments!r})"
        cells.insert(position + 1, nbformat.v4.new_code_cell(call))
    cells.append(nbformat.v4.new_code_cell(f"{audits}['audit_explorers']()"))
    nbformat.write(nbformat.v4.new_notebook(cells=cells, metadata=notebook.metadata), path)

    command = [sys.executable, "-m", "pytest", "--nbmake", *nbmake_options, path.name]
    exit_code = subprocess.run(command, cwd=path.parent).returncode
    assert exit_code == 0, f"{path.name} failed under nbmake: see the captured output"
