import base64
import os
import subprocess
import sys

import pytest

from tools import pairs
from tools.build import build

LIVE_CELL = """
# %% tags=["readme"]
from matplotlib.figure import Figure
from tqdm.auto import tqdm

from metacourse.course.style import use_style
from metacourse.course.widgets import explore, slider


def draw(n):
    figure = Figure()
    figure.subplots().plot(range(n))
    return figure


use_style()
explore(draw, n=slider(2, sum(tqdm(range(5)))))
draw(3)
"""


def test_a_build_stores_pictures_only_and_gives_the_same_file_twice(chapter):
    chapter.write_text(chapter.read_text() + LIVE_CELL)
    build(chapter)
    first = chapter.with_suffix(".ipynb").read_bytes()
    *_, printing, live = pairs.read_stored(chapter).cells
    assert [output.text for output in printing.outputs] == ["42\n"]
    assert [sorted(output.data) for output in live.outputs] == [["image/png", "text/plain"]] * 2
    picture = chapter.parents[1] / "docs/pictures/01_tiny.png"
    assert picture.read_bytes() == base64.b64decode(live.outputs[1].data["image/png"])
    build(chapter)
    assert chapter.with_suffix(".ipynb").read_bytes() == first


def test_changed_prose_is_copied_without_running(stored_chapter):
    stored_chapter.write_text(stored_chapter.read_text().replace("tiny", "small"))
    build(stored_chapter, run=False)
    cells = pairs.read_stored(stored_chapter).cells
    assert cells[0].source == "# A small chapter"
    assert cells[-1].outputs[0].text == "4"


@pytest.mark.parametrize(("run", "words"), [(False, "was not run"), (True, "stand-in data")])
def test_an_unfit_notebook_does_not_replace_the_stored_one(stored_chapter, run, words):
    before = stored_chapter.with_suffix(".ipynb").read_bytes()
    source = stored_chapter.read_text()
    stored_chapter.write_text(source.replace("6 * 7", "'a stand-in for Omniglot'"))
    with pytest.raises(ValueError, match=words):
        build(stored_chapter, run)
    assert stored_chapter.with_suffix(".ipynb").read_bytes() == before


def test_the_command_refuses_to_run_without_omniglot(tmp_path):
    empty = {"METACOURSE_DATA": str(tmp_path), "METACOURSE_CACHE": str(tmp_path)}
    result = subprocess.run(
        [sys.executable, "-m", "tools.build"],
        cwd=pairs.ROOT,
        env=os.environ | empty,
        capture_output=True,
        text=True,
    )
    assert result.returncode == 1
    assert result.stderr.startswith("images_background.zip is missing")
