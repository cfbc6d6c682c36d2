import pytest

from metacourse.cli import main


@pytest.mark.parametrize(
    ("names", "cause"),
    [([], "METACOURSE_OFFLINE"), (["omniglot", "mnist"], "no data set 'mnist'. Choose from")],
)
def test_a_failure_is_one_line_and_status_1(names, cause, tmp_path, monkeypatch, capsys):
    monkeypatch.setenv("METACOURSE_DATA", str(tmp_path))
    monkeypatch.setenv("METACOURSE_CACHE", str(tmp_path))
    assert main(["download", *names]) == 1
    out, error = capsys.readouterr()
    assert out == "" and error.count("\n") == 1 and cause in error


def test_no_command_shows_the_usage(capsys):
    with pytest.raises(SystemExit, match="2"):
        main([])
    assert "download" in capsys.readouterr().err
