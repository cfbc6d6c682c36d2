import pytest

from tests.chapters.exercises import find_exercises
from tests.chapters.running import run_audited
from tests.chapters.wrong_answers import WRONG_ANSWERS
from tools import outputs, pairs
from tools.colab import stamp_cells, stamp_readme
from tools.stamp import read_address

CHAPTERS = pairs.find_chapters()
each_chapter = pytest.mark.parametrize("chapter", CHAPTERS, ids=lambda path: path.stem)


def contents(notebook):
    return [(cell.cell_type, cell.source, cell.id, cell.metadata) for cell in notebook.cells]


def test_every_notebook_has_a_source():
    notebooks = sorted(pairs.ROOT.glob("chapters/[0-9][0-9]_*.ipynb"))
    assert CHAPTERS
    assert [path.with_suffix(".py") for path in notebooks] == CHAPTERS


@each_chapter
def test_both_files_hold_the_same_cells(chapter):
    source, stored = pairs.read_source(chapter), pairs.read_stored(chapter)
    assert contents(stored) == contents(source), "run `make chapters`"


@each_chapter
def test_stored_outputs_come_from_a_clean_run_on_real_data(chapter):
    stored = pairs.read_stored(chapter)
    assert outputs.problems(stored) == [], "run `make chapters`"
    forms = [
        form for c in pairs.code_cells(stored) for o in c.outputs for form in o.get("data", ())
    ]
    assert "image/png" in forms


@each_chapter
def test_the_first_code_cell_sets_up_from_the_recorded_address(chapter):
    stamped = pairs.read_source(chapter)
    stamp_cells(stamped, chapter.stem, read_address())
    assert stamped == pairs.read_source(chapter), "run `make chapters`"
    assert pairs.SET_UP in pairs.code_cells(stamped)[0].metadata.get("tags", [])


def test_the_readme_has_a_current_badge_for_every_chapter():
    readme = (pairs.ROOT / "README.md").read_text(encoding="utf-8")
    assert stamp_readme(readme, read_address()) == readme, "run `make stamp`"
    assert [path.stem for path in CHAPTERS if f"<!-- colab {path.stem} -->" not in readme] == []


def test_every_chapter_has_exercises_and_every_exercise_has_wrong_answers():
    by_chapter = [find_exercises(pairs.read_source(chapter)) for chapter in CHAPTERS]
    assert all(by_chapter)
    names = [exercise.name for exercises in by_chapter for exercise in exercises]
    assert sorted(names) == sorted(WRONG_ANSWERS)


@pytest.mark.chapter
@each_chapter
def test_the_chapter_runs_with_its_exercises_and_widgets(chapter, tmp_path):
    run_audited(pairs.read_source(chapter), tmp_path / f"{chapter.stem}.ipynb")
