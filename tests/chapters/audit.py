"""Tests that run inside a chapter's kernel, where they see all that the reader's code sees."""

import gc
import itertools

from metacourse.course.exercise import grade
from metacourse.course.widgets import Explorer


def audit_exercise(namespace, name, function, solution, wrong_answers):
    def verdict(code):
        scratch = dict(namespace)  # the rest of the chapter must run with the exercise unsolved
        exec(code, scratch)
        return grade(name, scratch[function])

    stub = verdict("")
    assert stub.status == "not attempted", f"{name}: the stub gets {stub}"
    solved = verdict(solution)
    assert solved.status == "correct", f"{name}: the solution gets {solved}"
    assert wrong_answers, f"{name} has no entry in wrong_answers/"
    for right, wrong, words in wrong_answers:
        assert solution.count(right) == 1, f"{name}: {right!r} is not in the solution exactly once"
        status, message = verdict(solution.replace(right, wrong))
        assert status == "not yet", f"{name}: the check says {status!r} to {wrong!r}"
        assert words in message, f"{name}: {wrong!r} gets {message!r}, without {words!r}"


def audit_explorers():
    explorers = [thing for thing in gc.get_objects() if type(thing) is Explorer]
    assert explorers, "the chapter has no widget"
    for explorer in explorers:
        audit_explorer(explorer)


def audit_explorer(explorer):
    """Draw every combination of the controls' ends, and see that each control does something."""
    names = list(explorer.controls)
    pictures = {
        values: explorer.render(**dict(zip(names, values, strict=True)))
        for values in itertools.product(*map(_ends, explorer.controls.values()))
    }
    for axis, name in enumerate(names):
        others = {(values[:axis] + values[axis + 1 :], png) for values, png in pictures.items()}
        assert len(others) > len(dict(others)), f"the control {name!r} never changes the picture"
    first = next(iter(pictures))
    again = explorer.render(**dict(zip(names, first, strict=True)))
    assert again == pictures[first], f"the same {names} gave two different pictures"


def _ends(control):
    if hasattr(control, "options"):
        return control.options
    if isinstance(control.value, bool):
        return (False, True)
    return (control.min, control.max)
