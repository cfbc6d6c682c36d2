"""Finds a chapter's exercises. The folded solution on the page is the only copy of each."""

import ast
import re
from typing import NamedTuple

HEADING = re.compile(r"### Exercise \d+\.\d+: .+ \(\d+ minutes?\)$", re.MULTILINE)
FOLDS = re.compile(
    r"<details>\s*<summary>Hint</summary>\n\n.+?</details>\s*"
    r"<details>\s*<summary>Solution</summary>\n\n(.+?)</details>",
    re.DOTALL,
)
CODE_BLOCK = re.compile(r"^```python\n(.+?)^```", re.DOTALL | re.MULTILINE)


class Exercise(NamedTuple):
    name: str
    function: str  # the name of the function that the reader writes
    solution: str
    position: int  # of the cell that holds the stub and the check


def find_exercises(notebook) -> list[Exercise]:
    cells = notebook.cells
    exercises = []
    for position, cell in enumerate(cells, start=1):
        if cell.cell_type != "markdown" or "### Exercise" not in cell.source:
            continue
        heading = cell.source[cell.source.index("### Exercise") :].splitlines()[0]
        assert HEADING.match(heading), f"{heading!r} is not '### Exercise N.M: title (K minutes)'"
        match ast.parse(cells[position].source).body:
            case [*_, ast.Expr(ast.Call(args=[ast.Constant(name), ast.Name(function)]))]:
                folds = FOLDS.search(cells[position + 1].source)
            case _:
                raise AssertionError(f'{heading}: the next cell must end in check("name", f)')
        assert folds, f"{heading}: a folded Hint and Solution must follow the code cell"
        blocks = CODE_BLOCK.findall(folds[1])
        assert len(blocks) == 1, f"{heading}: the solution must be one python code block"
        exercises.append(Exercise(name, function, blocks[0], position))
    return exercises
