from functools import cache
from urllib.parse import unquote, urlsplit

import pytest
from bs4 import BeautifulSoup

from tests.chapters.exercises import find_exercises
from tools import pairs
from tools.site import build


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    build(folder := tmp_path_factory.mktemp("site"))
    return folder


@cache
def read(page):
    return BeautifulSoup(page.read_text(encoding="utf-8"), "html.parser")


@cache
def anchors(page):
    return {"", *(tag["id"] for tag in read(page).select("[id]"))}


def test_no_link_is_broken_and_nothing_is_loaded_from_elsewhere(site):
    for page in site.rglob("*.html"):
        for tag in read(page).select("[href], [src]") if "_static" not in page.parts else ():
            link = urlsplit(tag.get("href", tag.get("src")))
            if link.netloc:
                assert tag.name == "a" or "colab-badge" in link.path, f"{page.name} loads {link}"
                continue
            target = (page.parent / unquote(link.path)).resolve() if link.path else page
            assert target.exists(), f"{page.name} links to {link.path}"
            assert not link.fragment or unquote(link.fragment) in anchors(target), (page, link)


@pytest.mark.parametrize("chapter", pairs.find_chapters(), ids=lambda path: path.stem)
def test_a_chapter_has_its_figures_folded_solutions_and_drawn_formulas(chapter, site):
    page, notebook = read(site / "chapters" / f"{chapter.stem}.html"), pairs.read_stored(chapter)
    shown = [x.get("data", {}) for cell in pairs.code_cells(notebook) for x in cell.outputs]
    assert len(page.select(".cell_output img")) == sum("image/png" in each for each in shown)
    folds = [x for x in page.select("details:not([open])") if x.summary.text == "Solution"]
    solutions = [exercise.solution.strip() for exercise in find_exercises(notebook)]
    assert [fold.pre.text.strip() for fold in folds] == solutions
    prose = [x for x in page.article.find_all(string=True) if not x.find_parent(["pre", "code"])]
    assert [text for text in prose if "$" in text or "\\" in text] == []


def test_the_search_knows_chapters_and_the_library(site):
    index = (site / "searchindex.js").read_text(encoding="utf-8")
    assert "lorenz" in index and "meta_train" in index


@pytest.mark.parametrize("names", [["notes.txt"], [".buildinfo", ".git"]])
def test_a_folder_of_other_things_is_left_alone(names, tmp_path):
    for name in names:
        (tmp_path / name).touch()
    with pytest.raises(ValueError, match="other than a site|git checkout"):
        build(tmp_path)
    assert sorted(path.name for path in tmp_path.iterdir()) == names
