import re

import nbformat
import pytest
from jupytext.config import load_jupytext_configuration_file

from tests.chapters.exercises import find_exercises
from tools import pairs
from tools.handouts import export


def test_each_copy_has_its_exercises_and_hints_but_no_solution_and_no_output(tmp_path):
    for chapter, path in zip(pairs.find_chapters(), export(tmp_path), strict=True):
        source, copy = pairs.read_source(chapter), nbformat.read(path, as_version=4)
        nbformat.validate(copy)
        text, exercises = "\n".join(cell.source for cell in copy.cells), find_exercises(source)
        assert text.count("<summary>Hint") == text.count("### Exercise") == len(exercises)
        assert "<summary>Solution" not in text
        assert not any(exercise.solution.strip() in text for exercise in exercises)
        assert pairs.code_cells(copy) == pairs.code_cells(source)
        assert not any(cell.outputs for cell in pairs.code_cells(copy))
        assert "jupytext" not in copy.metadata
        for link in re.findall(r"\]\(([\w./-]+\.(?:md|ipynb))", text):
            assert (path.parent / link).exists(), f"{path.name} links to {link}"


def test_jupytext_leaves_a_copy_unpaired_even_within_the_course(tmp_path):
    config = load_jupytext_configuration_file(str(pairs.ROOT / "pyproject.toml"))
    (path,) = export(tmp_path, ["01"])
    assert config.default_formats(str(pairs.ROOT / "chapters" / path.name))
    assert not config.default_formats(str(pairs.ROOT / path.relative_to(tmp_path)))


def test_a_students_work_is_never_replaced(tmp_path):
    (first,) = export(tmp_path, ["02"])
    first.write_text("mine")
    with pytest.raises(ValueError, match="exists"):
        export(tmp_path, ["01", "02"])
    assert [path.read_text() for path in first.parent.iterdir()] == ["mine"]
    assert len(export(tmp_path, ["01"])) == 1
