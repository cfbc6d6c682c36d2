import importlib.util
import subprocess
import sys
from unittest.mock import Mock

import pytest
from IPython.core.inputtransformer2 import TransformerManager

from tools import pairs
from tools.colab import Address
from tools.stamp import main, read_address, stamp

FORK = Address("https://github.com/teacher/course", "v1.0")
LINK = "https://colab.research.google.com/github/teacher/course/blob/v1.0/chapters/01_tiny.ipynb"


def texts(root):
    return {path.name: path.read_text() for path in root.rglob("*") if path.is_file()}


@pytest.mark.parametrize(
    "remote",
    [
        "https://github.com/teacher/course",
        "https://GitHub.com/teacher/course.git/",
        "https://teacher:secret@github.com/teacher/course.git",
        "https://se@cret@github.com/teacher/course?token=secret#secret",
        "git@github.com:teacher/course.git",
        "ssh://git@github.com:22/teacher/course.git",
    ],
)
def test_every_form_of_a_remote_gives_the_public_address(remote):
    assert Address.parse(remote, "v1.0") == FORK


@pytest.mark.parametrize(
    "remote",
    ["/srv/course", r"C:\course", "https://github.com", 'https://me:secret@github.com/a/"b'],
)
def test_an_unusable_remote_is_refused_without_being_shown(remote):
    with pytest.raises(ValueError, match="must look like") as refusal:
        Address.parse(remote, "main")
    assert "secret" not in str(refusal.value)


def test_an_unusable_tag_is_refused():
    with pytest.raises(ValueError, match="not the name of a tag"):
        Address.parse(FORK.url, "spring term")


def test_stamping_reaches_every_file_and_keeps_the_outputs(stored_chapter, tmp_path):
    stamp(FORK, tmp_path)
    files = texts(tmp_path)
    assert read_address(tmp_path) == FORK
    assert all(LINK in files[name] for name in ("README.md", "01_tiny.py", "01_tiny.ipynb"))
    source, stored = pairs.read_source(stored_chapter), pairs.read_stored(stored_chapter)
    assert [cell.source for cell in stored.cells] == [cell.source for cell in source.cells]
    assert [cell.outputs[0].text for cell in pairs.code_cells(stored)] == list("1234")
    compile(files["01_tiny.py"], "01_tiny.py", "exec")


def test_stamping_leaves_the_authors_text_as_it_was(chapter, tmp_path):
    _, _, rest = chapter.read_text().partition('"trees"]')
    stamp(FORK, tmp_path)
    assert chapter.read_text().endswith(f"invalidate_caches(){rest}")


def test_clearing_undoes_a_stamp_and_leaves_no_link(stored_chapter, tmp_path):
    stamp(None, tmp_path)
    unstamped = texts(tmp_path)
    stamp(FORK, tmp_path)
    stamp(None, tmp_path)
    assert texts(tmp_path) == unstamped
    assert not any("http" in text for text in unstamped.values())


def test_a_host_that_colab_cannot_open_gets_no_badge(stored_chapter, tmp_path):
    stamp(Address.parse("https://git.example.org:8443/a/b.git", "main"), tmp_path)
    assert "git+https://git.example.org:8443/a/b@main" in stored_chapter.read_text()
    assert not any("colab.research" in text for text in texts(tmp_path).values())


def test_one_bad_chapter_stops_the_stamp_before_any_file_changes(stored_chapter, tmp_path):
    stored_chapter.with_name("02_bare.py").write_text("# %%\n1\n")
    before = texts(tmp_path)
    with pytest.raises(ValueError, match="02_bare needs one cell tagged 'badge'"):
        stamp(FORK, tmp_path)
    assert texts(tmp_path) == before


def test_the_command_takes_the_address_from_origin(tmp_path, monkeypatch, capsys):
    stamped = []
    monkeypatch.setattr(pairs, "ROOT", tmp_path)
    monkeypatch.setattr("tools.stamp.stamp", stamped.append)
    monkeypatch.setattr(sys, "argv", ["stamp", "--tag", "v1.0"])
    subprocess.run(["git", "init", "--quiet"], cwd=tmp_path, check=True)
    with pytest.raises(SystemExit):
        main()
    assert "no git remote called origin" in capsys.readouterr().err
    remote = ["git", "remote", "add", "origin", "git@github.com:teacher/course.git"]
    subprocess.run(remote, cwd=tmp_path, check=True)
    main()
    assert stamped == [FORK]


@pytest.fixture
def run_set_up(chapter, tmp_path, monkeypatch):
    """Runs the set-up cell for an address, and returns what it passed to %pip."""
    monkeypatch.chdir(tmp_path)

    def run(address, importable):
        stamp(address, tmp_path)
        cell = pairs.code_cells(pairs.read_stored(chapter))[0]
        shell = Mock()
        with monkeypatch.context() as patch:
            patch.setattr(importlib.util, "find_spec", lambda name: Mock() if importable else None)
            exec(TransformerManager().transform_cell(cell.source), {"get_ipython": lambda: shell})
        return [call.args[1] for call in shell.run_line_magic.call_args_list]

    return run


@pytest.mark.parametrize("address", [FORK, None])
def test_the_cell_does_nothing_where_the_library_is_importable(run_set_up, address):
    assert run_set_up(address, importable=True) == []


def test_the_stamped_cell_installs_the_chapters_extras(run_set_up):
    requirement = "metacourse[chapters,trees] @ git+https://github.com/teacher/course@v1.0"
    assert run_set_up(FORK, importable=False) == [f'install --quiet "{requirement}"']


def test_the_unstamped_cell_asks_for_a_wheel_and_then_uses_it(run_set_up, tmp_path):
    with pytest.raises(ModuleNotFoundError, match="pip wheel --no-deps"):
        run_set_up(None, importable=False)
    (tmp_path / "metacourse-1-py3-none-any.whl").touch()
    assert run_set_up(None, importable=False) == ['install --quiet "{wheel}[chapters,trees]"']
