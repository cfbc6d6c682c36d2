"""A user's files in a study."""

import numpy as np
import pytest
from PIL import Image
from sklearn.datasets import dump_svmlight_file

import metacourse as mc
from metacourse.datasets import make_glyphs
from metacourse.datasets.generated import make_rows
from metacourse.studies.parts import build_tasks


def scores(folder, **tables):
    study = {"seeds": 1, "episodes": 16, "training": {"steps": 5, "tasks_per_step": 2}} | tables
    results = mc.studies.run(study | {"methods": {"mine": {}}}, folder / "out", workers=1)
    return results.records[0]["test"]


@pytest.fixture
def letters(tmp_path):
    for label, drawings in enumerate(make_glyphs().drawings[:8]):
        (own := tmp_path / "letters" / str(label)).mkdir(parents=True)
        for number in range(3):
            Image.fromarray(drawings[number]).save(own / f"{number}.png")
    return {"name": "image_folder", "path": str(own.parent), "kind": "drawing", "ways": 2}


def test_a_folder_is_decoded_once_for_all_splits_and_sizes_of_episode(letters):
    changes = [{"shots": 2}, {}, {"split": 1, "queries": 2}, {"size": 16}]
    cells = [{f"data.{k}": v for k, v in (letters | change).items()} for change in changes]
    read = {}
    for cell in cells:
        shared, alone = build_tasks(cell, {}, read), build_tasks(cell, {}, {})
        assert [each.describe() for each in shared] == [each.describe() for each in alone]
        assert shared.test.shots == cell.get("data.shots", 1)
    assert len(read) == 2  # one for each size of picture


def test_a_folder_of_drawings(letters, tmp_path):
    test = scores(tmp_path, data=letters | {"test": 3}, model="Encoder", learner="Prototypical")
    assert test["data"] == "letters, test" and test["mean"] > 0.6


def test_a_table(tmp_path):
    rng, labels = np.random.default_rng(0), np.arange(10).repeat(3)
    x = 1000 * (rng.normal(size=(10, 4))[labels] + 0.05 * rng.normal(size=(30, 4)))
    np.savetxt(path := tmp_path / "t.csv", np.c_[x, labels], "%.1f", ";", header="a;b;c;d;kind")
    data = {"name": "from_csv", "path": str(path), "label": "kind", "ways": 2, "split": 1}
    model = {"name": "ScaledMLP", "outputs": 8}
    assert scores(tmp_path, data=data, model=model, learner="Prototypical")["mean"] > 0.9


def test_a_letor_file(tmp_path):
    x, grades, ids = make_rows(400, 8, 4)
    dump_svmlight_file(
        x, grades, path := str(tmp_path / "mine.txt"), zero_based=False, query_id=ids
    )
    learner = {"loss": "pair_loss", "inner_lr": 0.1}
    test = scores(tmp_path, data={"name": "letor", "source": path}, model="Ranker", learner=learner)
    assert test["data"].startswith("mine") and 0 < test["mean"] < 1
