"""The audits must fail when a chapter is at fault."""

import itertools
import subprocess
import sys

import pytest
from matplotlib.figure import Figure
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook

from metacourse.course.exercise import checker, expect
from metacourse.course.widgets import Explorer, choice, slider
from tests.chapters.audit import audit_exercise, audit_explorer
from tests.chapters.exercises import find_exercises

SOLUTION = "def cube(x):\n    return x**3\n"
CELLS = [
    "### Exercise 1.1: Cubes (2 minutes)\n\nWrite it.",
    'def cube(x): ...\n\n\ncheck("audit-cube", cube)',
    "<details><summary>Hint</summary>\n\nA power.\n</details>\n\n"
    f"<details><summary>Solution</summary>\n\n```python\n{SOLUTION}```\n</details>",
]


@checker("audit-cube")
def check_cube(cube):
    expect(cube(2), 8, {"That is the square.": 4})


def exercise_notebook(old="", new=""):
    heading, code, folds = (source.replace(old, new) for source in CELLS)
    cells = [new_markdown_cell(heading), new_code_cell(code), new_markdown_cell(folds)]
    return new_notebook(cells=cells)


def test_an_exercise_is_read_off_the_page():
    assert find_exercises(exercise_notebook()) == [("audit-cube", "cube", SOLUTION, 1)]


@pytest.mark.parametrize(
    ("old", "new", "complaint"),
    [
        (" (2 minutes)", "", "K minutes"),
        ('check("audit-cube", cube)', "", "must end in"),
        ("Hint", "Clue", "folded Hint"),
        ("```python", "```", "one python code block"),
    ],
)
def test_a_malformed_exercise_is_reported(old, new, complaint):
    with pytest.raises(AssertionError, match=complaint):
        find_exercises(exercise_notebook(old, new))


def test_a_sound_exercise_passes_and_stays_unsolved():
    namespace = {"cube": lambda x: None}
    audit_exercise(namespace, "audit-cube", "cube", SOLUTION, [("**3", "**2", "square")])
    assert namespace["cube"](2) is None


@pytest.mark.parametrize(
    ("stub_gives", "solution", "wrong_answers", "complaint"),
    [
        (8, SOLUTION, [("**3", "**2", "square")], "the stub gets"),
        (None, "def cube(x): return x", [("**3", "**2", "square")], "the solution gets"),
        (None, SOLUTION, [], "no entry"),
        (None, SOLUTION, [("**4", "**2", "square")], "exactly once"),
        (None, SOLUTION, [("**3", " * 4", "square")], "says 'correct'"),
        (None, SOLUTION, [("**3", " * 3", "square")], "without 'square'"),
    ],
)
def test_an_unsound_exercise_fails(stub_gives, solution, wrong_answers, complaint):
    with pytest.raises(AssertionError, match=complaint):
        audit_exercise(
            {"cube": lambda x: stub_gives}, "audit-cube", "cube", solution, wrong_answers
        )


def explorer_of(text):
    def draw(n, word):
        figure = Figure(figsize=(2, 0.5))
        figure.text(0, 0, str(text(n, word)))
        return figure

    return Explorer(draw, {"n": slider(0, 4, 2), "word": choice(["a", "b", "c"])})


def test_a_drawing_is_tried_at_every_corner():
    seen = set()
    audit_explorer(explorer_of(lambda n, word: seen.add((n, word)) or word * (n + 1)))
    assert seen == {(2, "a"), *itertools.product((0, 4), "abc")}


def test_an_unsound_drawing_fails():
    calls = itertools.count()
    with pytest.raises(ZeroDivisionError):
        audit_explorer(explorer_of(lambda n, word: 1 / n))
    with pytest.raises(AssertionError, match="'word' never changes"):
        audit_explorer(explorer_of(lambda n, word: n))
    with pytest.raises(AssertionError, match="two different pictures"):
        audit_explorer(explorer_of(lambda n, word: next(calls)))


def test_cells_that_show_what_a_later_one_changes_are_reported(pytestconfig):
    cells = [
        "from matplotlib.figure import Figure; red = [0]",
        "Figure(facecolor=(red[0], 0, 0))",
        "print(red)",
        "len(red)",
        "red[0] = 1; 1 / 0",
    ]
    code = f"from tests.chapters.reruns import rerun; print(rerun({cells}))"  # IPython stays there
    said = subprocess.check_output([sys.executable, "-c", code], cwd=pytestconfig.rootpath)
    assert b"([2, 3], {5: " in said
