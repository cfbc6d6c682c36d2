import hashlib
import os

import pytest

from metacourse.datasets.download import DataUnavailable, copy_from_cache, download

BODY = bytes(range(256)) * 100
SHA256 = hashlib.sha256(BODY).hexdigest()


@pytest.mark.parametrize("length", [len(BODY), None])
def test_a_good_file_is_saved(server, tmp_path, length):
    server.pages["/a.zip"] = BODY, length
    assert download(f"{server.url}/a.zip", SHA256, tmp_path / "new" / "a.zip").read_bytes() == BODY


@pytest.mark.parametrize(
    ("pages", "cause"),
    [
        ({"/a.zip": (BODY[:999], len(BODY))}, "cut.off"),
        ({"/a.zip": (BODY[:999], None)}, "checksum is wrong"),
        ({"/a.zip": (b"<html>Log in</html>", 19)}, "web page"),
        ({}, "status 404"),
    ],
)
def test_a_bad_download_is_one_error_and_leaves_nothing(server, tmp_path, pages, cause):
    server.pages = pages
    with pytest.raises(DataUnavailable, match=cause):
        download(f"{server.url}/a.zip", SHA256, tmp_path / "a.zip")
    assert list(tmp_path.iterdir()) == []


@pytest.mark.skipif(os.name == "nt", reason="Windows has no such modes")
@pytest.mark.parametrize(("folder", "file"), [(0o755, 0o644), (0o750, 0o640), (0o700, 0o600)])
def test_a_file_is_as_readable_as_its_folder(server, tmp_path, folder, file):
    server.pages["/a.zip"] = BODY, len(BODY)
    tmp_path.chmod(folder)
    assert (
        download(f"{server.url}/a.zip", SHA256, tmp_path / "a.zip").stat().st_mode & 0o777 == file
    )


def test_a_shared_folder_gets_what_the_cache_has_and_keeps_its_own(tmp_path, monkeypatch):
    for folder, names in {"CACHE": "ab", "DATA": "b"}.items():
        monkeypatch.setenv(f"METACOURSE_{folder}", str(tmp_path / folder))
        (tmp_path / folder / "set").mkdir(parents=True)
        for name in names:
            (tmp_path / folder / "set" / name).write_text(folder)
    copy_from_cache("set")
    found = {path.name: path.read_text() for path in (tmp_path / "DATA/set").iterdir()}
    assert found == {"a": "CACHE", "b": "DATA"}


def test_a_silent_server_is_given_up(server, tmp_path, monkeypatch):
    monkeypatch.setattr("metacourse.datasets.download.SILENCE_SECONDS", 0.05)
    server.shutdown()  # it still holds its port, but answers no more
    with pytest.raises(DataUnavailable, match="no connection"):
        download(f"{server.url}/a.zip", SHA256, tmp_path / "a.zip")


def test_offline_sends_no_request(server, tmp_path, monkeypatch):
    monkeypatch.setenv("METACOURSE_OFFLINE", "1")
    with pytest.raises(DataUnavailable, match="METACOURSE_OFFLINE.*save it as"):
        download(f"{server.url}/a.zip", SHA256, tmp_path / "a.zip")
    assert server.requests == []
