"""Reading and downloading, on a made-up miniature in Omniglot's layout."""

import hashlib
import io
import shutil
import zipfile

import numpy as np
import pytest
from PIL import Image

from metacourse import cli
from metacourse.datasets import DataUnavailable, cache, omniglot, read_omniglot
from metacourse.tasks import omniglot_or_glyphs

ALPHABETS = {"images_background": "Latin", "images_evaluation": "Atlantean"}
FIRST = "images_background/Latin/character01/00.png"


def png(inked_rows, side=105):
    paper = np.ones((side, side), bool)
    paper[:inked_rows] = False
    file = io.BytesIO()
    Image.fromarray(paper).save(file, "PNG")
    return file.getvalue()


def files_of(part):
    return {
        f"{part}/{ALPHABETS[part]}/character0{character}/{drawing:02}.png": png(20 + 3 * drawing)
        for character in (1, 2)
        for drawing in range(20)
    }


def zipped(files):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w") as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return file.getvalue()


def read_afresh():
    cache._loaded.clear()
    return read_omniglot()


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.setenv("METACOURSE_DATA", str(tmp_path / "data"))
    monkeypatch.setenv("METACOURSE_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr(omniglot, "CHARACTER_COUNTS", dict.fromkeys(ALPHABETS, 2))
    monkeypatch.setattr(cache, "_loaded", {})
    folder = tmp_path / "data" / "omniglot"
    folder.mkdir(parents=True)
    for part in ALPHABETS:
        (folder / f"{part}.zip").write_bytes(zipped(files_of(part)))
    return folder


@pytest.fixture
def served(server, folder, monkeypatch):
    """The zips move from the data folder to the server."""
    for path in list(folder.iterdir()):
        body = path.read_bytes()
        server.pages[f"/{path.name}"] = body, len(body)
        monkeypatch.setitem(omniglot.SHA256, path.stem, hashlib.sha256(body).hexdigest())
        path.unlink()
    return server


def test_drawings_are_sorted_inverted_and_smoothly_shrunk():
    read = read_omniglot()
    assert read.names[1:3] == ("Atlantean/character02", "Latin/character01")
    assert read.drawings.shape == (4, 20, 28, 28)
    assert (read.drawings[:, :, 0] == 255).all() and (read.drawings[:, :, -1] == 0).all()
    # Nearest-neighbour shrinking would miss these shares of ink by up to 0.018.
    expected = (20 + 3 * np.arange(20)) / 105
    np.testing.assert_allclose(read.drawings[0].mean((1, 2)) / 255, expected, atol=0.004)


def test_directory_entries_and_macos_litter_change_nothing(folder):
    expected = read_omniglot()
    files = dict(reversed(files_of("images_background").items()))
    files |= {"__MACOSX/" + "/._".join(name.rsplit("/", 1)): b"litter" for name in files}
    files |= {"images_background/Latin/": b"", FIRST.replace("00.png", ".DS_Store"): b"litter"}
    (folder / "images_background.zip").write_bytes(zipped(files))
    np.testing.assert_array_equal(read_omniglot().drawings, expected.drawings)


@pytest.mark.parametrize("into", [".", "omniglot-py", "../omniglot-py", "{part}"])
def test_unpacked_folders_read_the_same(folder, into):
    expected = read_omniglot()
    for part in ALPHABETS:
        with zipfile.ZipFile(folder / f"{part}.zip") as archive:
            archive.extractall((folder / into.format(part=part)).resolve())
        (folder / f"{part}.zip").unlink()
    assert read_omniglot().names == expected.names
    np.testing.assert_array_equal(read_omniglot().drawings, expected.drawings)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({FIRST: b"text"}, "00.png is not a readable PNG"),
        ({FIRST: png(5, side=28)}, "00.png is 28×28, not 105×105"),
        ({FIRST.replace("00", "00 copy"): png(5)}, "Latin/character01 has 21 drawings"),
        ({FIRST.replace("Latin", "Greek"): png(5)}, "has 3 folders"),
    ],
)
def test_wrong_contents_are_named(folder, change, cause):
    (folder / "images_background.zip").write_bytes(zipped(files_of("images_background") | change))
    with pytest.raises(DataUnavailable, match=cause):
        read_omniglot()


def test_a_cut_off_zip_is_named_and_left_alone(folder):
    path = folder / "images_evaluation.zip"
    path.write_bytes(path.read_bytes()[:500])
    with pytest.raises(DataUnavailable, match="images_evaluation.zip is not a usable copy"):
        read_omniglot()
    assert path.stat().st_size == 500


def test_decoding_happens_once(monkeypatch):
    first = read_omniglot()
    assert read_omniglot() is first
    monkeypatch.delattr(omniglot, "_decode")
    assert read_afresh().names == first.names
    np.testing.assert_array_equal(read_afresh().drawings, first.drawings)


@pytest.mark.parametrize(
    "damage", [lambda b: b"", lambda b: b[:9000], lambda b: b[:9000] + b"\x07" + b[9001:]]
)
def test_a_damaged_cache_is_rebuilt(tmp_path, damage):
    expected = read_omniglot()
    [path] = (tmp_path / "cache").iterdir()
    path.write_bytes(damage(path.read_bytes()))
    np.testing.assert_array_equal(read_afresh().drawings, expected.drawings)
    with np.load(path) as arrays:
        np.testing.assert_array_equal(arrays["drawings"], expected.drawings)


def test_a_changed_source_never_gets_the_old_cache(folder):
    path = folder / "images_background.zip"
    assert read_omniglot().drawings[2, 0].any()
    path.write_bytes(zipped(files_of("images_background") | {FIRST: png(0)}))
    assert not read_omniglot().drawings[2, 0].any()
    shutil.unpack_archive(path, folder)
    path.unlink()
    assert not read_omniglot().drawings[2, 0].any()
    (folder / FIRST).write_bytes(png(50))
    assert read_omniglot().drawings[2, 0].any()


def test_an_unwritable_cache_only_warns(tmp_path):
    (tmp_path / "cache").write_text("a file is in the way")
    with pytest.warns(UserWarning, match="METACOURSE_CACHE"):
        assert len(read_omniglot().names) == 4


def test_the_command_downloads_once(served, folder, capsys, monkeypatch):
    monkeypatch.setitem(cli.DOWNLOADS, "clinc150", ("clinc150", lambda: "fetched"))
    assert cli.main(["download"]) == cli.main(["download", "omniglot"]) == 0
    line = f"omniglot: 4 characters in {folder}\n"
    assert capsys.readouterr().out == f"{line}clinc150: fetched\n{line}"
    assert len(served.requests) == 2


def test_a_read_only_data_folder_sends_downloads_to_the_cache(served, folder, monkeypatch):
    monkeypatch.setattr("os.access", lambda *_: False)  # chmod would not stop an administrator
    assert len(read_omniglot().names) == len(read_afresh().names) == 4
    assert list(folder.iterdir()) == []
    assert len(served.requests) == 2


def test_the_chooser_explains_itself_and_waits_for_the_network_once(served, monkeypatch, capsys):
    monkeypatch.setattr("metacourse.tasks.standing_in._failed", set())
    served.pages.clear()
    for _ in range(2):
        assert "stand-in" in omniglot_or_glyphs().test.name
    first, second = capsys.readouterr().out.splitlines()
    assert "status 404" in first and "stand-in" in first and "stand-in" in second
    assert len(served.requests) == 1
