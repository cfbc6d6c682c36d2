import shutil

import pytest
from nbformat.v4 import new_output

from tools import pairs

SOURCE = """\
# %% [markdown]
# # A tiny chapter

# %% [markdown] tags=["badge"]

# %% tags=["set-up", "trees"]

# %% [markdown]
# Ruff puts two blank lines here, where jupytext by itself would put one.


# %%
def stub(): ...


# %%
print(6 * 7)

# %%
print(6 * 7)
"""


@pytest.fixture
def chapter(tmp_path):
    """A chapter as its author first writes it, in a course of its own at `tmp_path`."""
    for folder in ("chapters", "tools"):
        (tmp_path / folder).mkdir()
    shutil.copy(pairs.ROOT / "pyproject.toml", tmp_path)
    (tmp_path / "README.md").write_text("| One | <!-- colab 01_tiny --><!-- /colab --> |\n")
    path = tmp_path / "chapters/01_tiny.py"
    path.write_text(SOURCE)
    return path


@pytest.fixture
def stored_chapter(chapter):
    """The same chapter, with an .ipynb in which each code cell printed its own number."""
    notebook = pairs.read_source(chapter)
    for number, cell in enumerate(pairs.code_cells(notebook), start=1):
        cell.execution_count = number
        cell.outputs = [new_output("stream", name="stdout", text=str(number))]
    pairs.write_stored(chapter, notebook)
    return chapter
