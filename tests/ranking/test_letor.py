import zipfile

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import metacourse as mc
from metacourse.datasets import letor
from metacourse.ranking import read_letor

CLEAN = "2 qid:7 1:0.5 2:0 3:1\n0 qid:9 1:0 2:0.25 3:0\n1 qid:7 1:-3 2:0 3:2e-1\n"


def saved(tmp_path, text, encoding="utf-8"):
    (path := tmp_path / "own.txt").write_bytes(text.encode(encoding))
    return path


def check_clean(rows):
    expected = np.float32([[0.5, 0, 1], [0, 0.25, 0], [-3, 0, 0.2]])
    np.testing.assert_array_equal(rows.features, expected)
    assert (rows.grades.tolist(), rows.query_ids.tolist()) == ([2, 0, 1], [7, 9, 7])


@pytest.mark.parametrize("at_once", [1, 2, 1000])
@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        CLEAN.rstrip(),
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace("\n", " #docid = é, 4:1 qid:3\n"),
        CLEAN.replace("\n", "\n\n \t\n"),
        CLEAN.replace(" ", "\t"),
        CLEAN.replace(" ", "  ").upper(),
        "\ufeff# A title\n" + CLEAN,
        "2.0 qid:7 1:0.5 3:1\n0 qid:9 2:0.25\n1 qid:7 1:-3 3:.2\n",
        "2 qid:7 0:0.5 2:1\n0 qid:9 1:0.25\n1 qid:7 0:-3 2:.2\n",
    ],
)
def test_a_file_as_people_save_it_reads_as_the_clean_one(text, at_once, tmp_path, monkeypatch):
    monkeypatch.setattr(letor, "LINES_AT_ONCE", at_once)
    check_clean(read_letor(saved(tmp_path, text)))


def test_a_comment_may_be_in_any_encoding(tmp_path):
    check_clean(read_letor(saved(tmp_path, CLEAN.replace("\n", " # café\n"), "cp1252")))


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("1 1:0.5", "numbered query"),
        ("1 qid:abc 1:0.5", "numbered query"),
        ("Relevance data", "starts with a grade"),
        ("1,qid:7,1:0.5", "comma"),
        ("1 qid:7 1:0,5", "comma"),
        ("1 qid:7 1:NULL", "'1:null'"),
        ("1 qid:7 1:nan", "finite"),
        ("1 qid:7 1:1e99", "infinite"),
        ("1 qid:7 0.5", "'0.5'"),
        ("1 qid:7 2:1 1:1", "sorted and unique"),
        ("-1 qid:7 1:1", "not -1"),
        ("0.5 qid:7 1:1", "not 0.5"),
        ("1 qid:7 999999999:1", "up to 100,000"),
        ("1 qid:7 99999999999999999999:1", "too large"),
    ],
)
def test_a_malformed_row_is_named_with_its_file_and_cause(row, cause, tmp_path):
    with pytest.raises(ValueError, match=f"own.txt, line 5: .*{cause}"):
        read_letor(saved(tmp_path, f"{CLEAN}\n{row}\n{CLEAN}"))


def test_other_faults_are_named(tmp_path):
    with pytest.raises(ValueError, match="not UTF-8"):
        read_letor(saved(tmp_path, CLEAN, "utf-16"))
    for empty in ("", "# nothing\n\n"):
        with pytest.raises(ValueError, match="no rows"):
            read_letor(saved(tmp_path, empty))
    with pytest.raises(ValueError, match="S1.txt to S5.txt"):
        read_letor(tmp_path)
    with pytest.raises(FileNotFoundError):
        read_letor(tmp_path / "absent")
    with pytest.raises(ValueError, match="3 features, not 2"):
        read_letor(saved(tmp_path, CLEAN), features=2)
    with pytest.raises(ValueError, match="Give the right first="):
        read_letor(saved(tmp_path, CLEAN), features=4)
    assert read_letor(saved(tmp_path, CLEAN), 4, first=0).features[0].tolist() == [0, 0.5, 0, 1]
    assert read_letor(saved(tmp_path, CLEAN), features=5).features.shape == (3, 5)


@settings(max_examples=20, deadline=None, derandomize=True)
@given(st.integers(0, 999), st.integers(1, 30), st.integers(1, 6))
def test_what_scikit_learn_writes_comes_back(tmp_path_factory, seed, count, width):
    from sklearn.datasets import dump_svmlight_file

    rng, path = np.random.default_rng(seed), tmp_path_factory.mktemp("dump") / "rows"
    x = (rng.normal(size=(count, width)) * rng.integers(2, size=(count, width))).astype("f4")
    x[0, 0], (grades, ids) = 1, rng.integers(5, size=(2, count))
    dump_svmlight_file(x, grades, str(path), zero_based=False, query_id=ids)
    for found, expected in zip(read_letor(path, width, first=1), (x, grades, ids), strict=True):
        np.testing.assert_array_equal(found, expected)


@pytest.mark.parametrize("packed", [False, True])
def test_mq2007_is_found_once_it_is_supplied_and_its_folds_are_not_read(
    packed, tmp_path, monkeypatch
):
    monkeypatch.setenv("METACOURSE_DATA", str(tmp_path))
    with pytest.raises(mc.tasks.DataUnavailable, match="Accept its terms"):
        mc.tasks.letor("MQ2007")
    files = {"MQ2007/Fold1/train.txt": "not to be read"}
    for part in range(1, 6):
        rows = (f"{g} qid:{part}{q} 1:{g} 2:{q % 2}\r\n" for q in range(4) for g in range(2))
        files[f"MQ2007/S{part}.txt"] = "".join(rows)
    (tmp_path / "letor").mkdir()
    with zipfile.ZipFile(path := tmp_path / "letor" / "MQ2007.zip", "w") as archive:
        for name, text in files.items():
            archive.writestr(name, text)
        if not packed:
            archive.extractall(path.parent)
    if not packed:
        path.unlink()
    tasks = mc.tasks.letor("MQ2007", 1, 1, domains=np.arange(40) // 8)
    assert sum(sum(each.domains.values()) for each in tasks) == 20


def test_mq2008_has_its_published_counts():
    try:
        rows = read_letor(letor.find_letor("MQ2008"))
    except mc.tasks.DataUnavailable:
        pytest.skip("needs MQ2008")
    assert rows.features.shape == (15_211, 46)
    values = mc.ranking.ndcg(rows.grades, rows.grades, 5, query_ids=rows.query_ids)
    assert (len(values), values.isnan().sum(), values.nanmean()) == (784, 220, pytest.approx(1))
