import os

import pytest
from jupytext import TextFileContentsManager
from jupytext.config import load_jupytext_config

from tools import pairs
from tools.stamp import stamp


@pytest.fixture
def jupyter(tmp_path, monkeypatch):
    """The part of a Jupyter server that opens and saves files."""
    monkeypatch.setenv("JUPYTER_DATA_DIR", str(tmp_path / "jupyter"))
    return TextFileContentsManager(root_dir=str(tmp_path))


def test_chapters_are_chosen_by_prefix(chapter, tmp_path):
    second = chapter.with_name("02_next.py")
    second.touch()
    chapter.with_name("scratch.py").touch()
    assert pairs.find_chapters(root=tmp_path) == [chapter, second]
    assert pairs.find_chapters(["02"], tmp_path) == [second]
    with pytest.raises(ValueError, match="starts with '07'"):
        pairs.find_chapters(["02", "07"], tmp_path)


def test_cell_ids_are_distinct_and_survive_a_new_cell(chapter):
    before = [cell.id for cell in pairs.read_source(chapter).cells]
    chapter.write_text("# %% [markdown]\n# A preface\n\n" + chapter.read_text())
    assert [cell.id for cell in pairs.read_source(chapter).cells][1:] == before
    assert len(set(before)) == 7


def test_only_a_changed_cell_loses_its_output(stored_chapter):
    stored_chapter.write_text(stored_chapter.read_text().removesuffix("7)\n") + "8)\n")
    cells = pairs.code_cells(pairs.read_pair(stored_chapter))
    assert [[output.text for output in cell.outputs] for cell in cells] == [["1"], ["2"], ["3"], []]


@pytest.mark.parametrize("newer", [".py", ".ipynb"])
def test_jupyter_opens_a_pair_whichever_file_git_wrote_last(
    stored_chapter, jupyter, tmp_path, newer
):
    stamp(None, tmp_path)
    later = stored_chapter.stat().st_mtime + 3600
    os.utime(stored_chapter.with_suffix(newer), (later, later))
    opened = jupyter.get("chapters/01_tiny.ipynb")["content"]
    assert opened.cells[-1].outputs[0].text == "4"


def test_saving_in_jupyter_changes_only_the_edited_line(stored_chapter, jupyter, tmp_path):
    stamp(None, tmp_path)
    before = stored_chapter.read_text()
    model = jupyter.get("chapters/01_tiny.ipynb")
    model["content"].cells[0].source = "# A small chapter"
    jupyter.save(model, "chapters/01_tiny.ipynb")
    assert stored_chapter.read_text() == before.replace("A tiny", "A small")


def test_the_library_is_not_paired():
    module = str(pairs.ROOT / "lib/metacourse/version.py")
    assert load_jupytext_config(module).default_formats(module) is None
