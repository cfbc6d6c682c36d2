"""CSVs of features as spreadsheets save them."""

import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

import metacourse as mc
from metacourse.datasets.features import read_features

CLEAN = "size,label,weight\n1.5,café,-2\n0.25,007,1250\n"


def read(folder, content, ignore=(), decimal=None):
    (path := folder / "table.csv").write_bytes(
        content if type(content) is bytes else content.encode()
    )
    x, labels = read_features(path, "label", ignore, decimal)
    return x.tolist(), labels


@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        CLEAN.replace("\n", "\r\n").encode("utf-8-sig"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace(",", ";").replace(".", ",").encode("cp1252"),
        CLEAN.replace(",", "\t").encode("utf-16"),
        CLEAN.replace("size", '"size\n(cm)"'),
        "sep=;\n" + CLEAN.replace(",", ";"),
        "Measurements, by label and size\n,,\n" + CLEAN.replace("label", " LABEL ") + ",,\n\n",
        ',size,label,weight,\n0,"1.5", "café",-2,\n1,2.5E-1,007,1250,\n',
    ],
)
def test_every_way_to_save_it_gives_the_same(content, tmp_path):
    assert read(tmp_path, content) == ([[1.5, -2], [0.25, 1250]], ["café", "007"])


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (CLEAN.replace("label", "kind"), "no header with a column 'label'"),
        (CLEAN.replace("-2", ""), "line 2: 'weight' is ''"),
        (CLEAN.replace("-2", "NaN"), "line 2: 'weight' is 'NaN'"),
        (CLEAN.replace("1250", "1e50"), "line 3: 'weight'"),
        (CLEAN.replace("007", ""), "line 3 has no label"),
        (CLEAN.replace("1250", "1,250"), "line 3 has 4 cells"),
        (CLEAN.replace("1250", '"1,250"'), "line 3 has 1,250.*decimal="),
        ("label;x\na;1.250\nb;3\n", "line 2 has 1.250.*decimal="),
        ("label\tx\na\t1.250\nb\t3\n", "decimal="),
        (CLEAN.replace("weight", "Size"), "two columns called 'size'"),
        ("label,x\n", "no rows"),
        (
            "id,label,x\n" + "".join(f"{2**30 + n * n},a,0\n" for n in range(6)),
            "'id' counts the rows",
        ),
        (b"PK\x03\x04", "workbook"),
    ],
)
def test_a_fault_or_a_doubt_is_named(content, words, tmp_path):
    with pytest.raises(ValueError, match=words):
        read(tmp_path, content)


@pytest.mark.parametrize("labels", [["ÉTÉ", "ÉPÉE"] * 100, ["猫", "犬"] * 3])
def test_utf_8_is_never_taken_for_a_code_page(labels, tmp_path):
    assert read(tmp_path, "label,x\n" + "".join(f"{each},0.5\n" for each in labels))[1] == labels


def test_a_doubt_is_settled_by_an_argument(tmp_path):
    content = "label;x;note\na;1.250;odd\n"
    assert read(tmp_path, content, ["Note"], ",")[0] == [[1250]]
    assert read(tmp_path, content, "note", ".")[0] == [[1.25]]
    with pytest.raises(ValueError, match="'1.5'"):
        read(tmp_path, "label;x\na;1.5\n", decimal=",")


@settings(max_examples=20, derandomize=True, deadline=None)
@given(arrays("f4", (3, 2), elements=st.floats(-1e6, 1e6, width=32)))
def test_numbers_come_back_exactly(tmp_path_factory, x):
    rows = "".join(f"{a!r},{b!r},c\n" for a, b in x.tolist())
    assert read(tmp_path_factory.mktemp("csv"), f"a,b,label\n{rows}")[0] == x.tolist()


def test_a_scaled_network_is_blind_to_units_and_to_the_test_classes(tmp_path):
    torch.manual_seed(0)
    x, y = torch.randn(60, 3), torch.arange(15).repeat(4)
    x[:, 2] = 7
    logits = []
    for factor in (1, 1000):
        splits = mc.tasks.from_tensors(x * factor + factor, y, 3).split()
        torch.manual_seed(0)
        mc.save(mc.Prototypical(mc.models.ScaledMLP(splits.train.moments, 4)), tmp_path / "saved")
        episode = splits.test.sample(1).task(0)
        logits.append(mc.load(tmp_path / "saved").adapt(*episode[:2])(episode.query_x))
    torch.testing.assert_close(*logits)
    known = 1000 * x[np.isin(y, [*splits.train.class_names])] + 1000
    assert splits.train.moments[0] == pytest.approx(known.mean(0).tolist(), rel=1e-5)
