"""Each chapter, alone in an empty folder, installs the library and runs on Colab's versions."""

import json
import subprocess
import sys

import pytest

from tests.chapters.running import run_audited
from tests.clone import fresh_clone
from tools import pairs
from tools.colab import Address, stamp_cells

pytestmark = pytest.mark.colab

COLAB_PYTHON = pairs.ROOT / ".venv-colab/bin/python"
CHAPTERS = pairs.find_chapters()


def run(*command):
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout.strip()


def installed(python):
    listing = json.loads(run(python, "-m", "pip", "list", "--format=json"))
    return {package["name"]: package["version"] for package in listing}


@pytest.fixture(scope="module")
def clone(tmp_path_factory):
    return fresh_clone(tmp_path_factory.mktemp("clone"))


@pytest.fixture
def python(tmp_path_factory, monkeypatch):
    """The Python of a kernel named colab. It sees .venv-colab's packages, and installs apart."""
    folder = tmp_path_factory.mktemp("colab")
    run(COLAB_PYTHON, "-m", "venv", "--without-pip", folder)
    packages = "lib/python3.13/site-packages"
    (folder / packages / "colab.pth").write_text(str(COLAB_PYTHON.parent.parent / packages))
    run(folder / "bin/python", "-m", "ipykernel", "install", "--sys-prefix", "--name=colab")
    monkeypatch.setenv("JUPYTER_PATH", str(folder / "share/jupyter"))
    monkeypatch.delenv("PYTHONPATH", raising=False)
    return folder / "bin/python"


def run_in_colab(chapter, address, python, folder):
    notebook = pairs.read_source(chapter)
    stamp_cells(notebook, chapter.stem, address)
    before = installed(python)
    run_audited(notebook, folder / f"{chapter.stem}.ipynb", "--nbmake-kernel=colab")
    after = installed(python)
    assert "metacourse" in after.keys() - before.keys()
    assert {name: after.get(name) for name in before} == before


@pytest.mark.parametrize("chapter", CHAPTERS, ids=lambda path: path.stem)
def test_a_stamped_chapter_installs_from_git(chapter, clone, python, tmp_path):
    run_in_colab(chapter, Address.parse(clone.as_uri(), "main"), python, tmp_path)


def test_an_unstamped_chapter_installs_an_uploaded_wheel(clone, python, tmp_path):
    run(sys.executable, "-m", "pip", "wheel", "--no-deps", f"--wheel-dir={tmp_path}", clone)
    run_in_colab(CHAPTERS[0], None, python, tmp_path)
