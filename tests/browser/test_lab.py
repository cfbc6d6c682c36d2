import pytest
from playwright.sync_api import expect

from tests.browser.lab import CHROMIUM, jupyter_lab
from tests.chapters.exercises import find_exercises
from tools import pairs


@pytest.mark.browser
@pytest.mark.skipif(not CHROMIUM, reason="no chromium on the PATH, and CHROMIUM is not set")
def test_a_reader_runs_a_chapter_moves_a_slider_and_solves_an_exercise(tmp_path):
    chapter = pairs.find_chapters()[0]
    notebook = pairs.read_source(chapter)
    with jupyter_lab(tmp_path) as lab:
        lab.open(chapter.stem)
        lab.run_all(len(pairs.code_cells(notebook)))

        slider = lab.page.locator("[role=slider]")
        explorer = lab.explorers.filter(has=slider).first
        explorer.scroll_into_view_if_needed()
        pictures = lab.cells.filter(has=slider).first.locator(".jp-OutputArea img")
        expect(pictures).to_have_count(1)  # the stored picture has made way for the live one
        before = pictures.screenshot()
        lab.move(explorer, explorer.locator(slider).first)
        assert pictures.screenshot() != before

        exercise = find_exercises(notebook)[0]
        assert f"{exercise.name}: correct" in lab.solve(exercise)
        assert lab.outside_requests == []
