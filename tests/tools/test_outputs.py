import pytest
from nbformat.v4 import new_code_cell, new_notebook, new_output

from tools.outputs import problems, tidy

VIEW = {"application/vnd.jupyter.widget-view+json": {"model_id": "0"}}


def notebook_with(*outputs, **cell_fields):
    cell = new_code_cell(outputs=list(outputs), **{"execution_count": 1} | cell_fields)
    return new_notebook(cells=[cell])


def printed(text, name="stdout"):
    return new_output("stream", name=name, text=text)


def test_tidy_keeps_pictures_and_text_and_drops_widgets_and_bars():
    notebook = notebook_with(
        printed("one, "),
        new_output("display_data", VIEW | {"text/plain": "0%"}),
        printed("two\r\n"),
        printed("\r 0%|  |", "stderr"),
        printed("\r100%|##|\n", "stderr"),
        new_output("display_data", VIEW | {"image/png": "AAAA"}),
    )
    notebook.metadata.widgets = {}
    tidy(notebook)
    picture = new_output("display_data", {"image/png": "AAAA"})
    assert notebook.cells[0].outputs == [printed("one, two\r\n"), picture]
    assert problems(notebook) == []


def test_a_warning_beside_a_bar_is_not_hidden():
    notebook = notebook_with(printed("\r100%|##|\nUserWarning: careful\n", "stderr"))
    tidy(notebook)
    assert problems(notebook) == ["code cell 1 wrote a warning: UserWarning: careful\n"]


@pytest.mark.parametrize(
    ("notebook", "words"),
    [
        (notebook_with(execution_count=None), "was not run"),
        (notebook_with(execution_count=2), "not in order"),
        (notebook_with(metadata={"execution": {}}), "timestamps"),
        (notebook_with(new_output("error", ename="KeyError")), "raised KeyError"),
        (notebook_with(new_output("display_data", VIEW)), "holds a widget"),
        (notebook_with(printed("glyphs (a stand-in for Omniglot)")), "stand-in data"),
        (notebook_with(printed("Saved to /home/reader/run")), "a path"),
        (notebook_with(printed(r"Saved to C:\Users")), "a path"),
        (notebook_with(printed("<Line2D at 0x7f3a>")), "memory address"),
        (new_notebook(metadata={"widgets": {}}), "widget state"),
    ],
)
def test_each_fault_is_named(notebook, words):
    (problem,) = problems(notebook)
    assert words in problem


def test_fractions_and_links_are_not_paths():
    assert problems(notebook_with(printed("1100/100/423, https://example.org/a/b, data/a/b"))) == []
