import hashlib

import pytest

from metacourse.datasets.download import DataUnavailable, download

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
