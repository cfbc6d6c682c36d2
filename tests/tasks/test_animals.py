import zipfile

import numpy as np
import pytest
import torch

import metacourse as mc
from metacourse.datasets import awa, cache
from metacourse.datasets.generated import make_animals


def animals(view, **options):
    return mc.tasks.animals(source="generated", view=view, **options)


def test_the_classes_are_split_30_5_15_and_anew_for_each_split():
    first, second = ([set(x.class_names) for x in animals("images", split=s)] for s in (0, 1))
    assert [*map(len, first)] == [30, 5, 15] and len(set.union(*first)) == 50
    assert first[2] != second[2]


def test_every_view_shows_the_same_images_beside_all_the_candidates():
    plain, both = (animals(view).test.sample(2) for view in ("images", "both"))
    images, attributes = both.query_x.split([32, 85], -1)
    assert torch.equal(both.query_y, plain.query_y) and (images == plain.query_x[:, :, None]).all()
    assert (attributes == animals("both").test.attributes[both.classes][:, None]).all()
    real, shuffled = (animals(view).test.attributes for view in ("both", "shuffled"))
    assert (real != shuffled).any(1).all() and torch.equal(real.sort(0)[0], shuffled.sort(0)[0])


@pytest.mark.parametrize(("view", "low", "high"), [("attributes", 0.2, 0.2), ("both", 0.45, 1)])
def test_without_the_image_the_attributes_give_nothing_away(view, low, high):
    tasks = animals(view)
    *_, learner = mc.gre_metl.train(mc.models.DualEncoder, tasks.train, batches=25, epochs=4)
    assert low - 1e-6 <= mc.evaluate(learner, tasks.test, 8).mean <= high + 1e-6


@pytest.fixture
def official(tmp_path, monkeypatch):
    """AwA2's layout, with made-up contents."""
    monkeypatch.setenv("METACOURSE_DATA", str(tmp_path))
    monkeypatch.setenv("METACOURSE_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr(cache, "_loaded", {})
    data, names = make_animals(2, 4), [*awa.OUTSIDE_IMAGENET, *(f"a+{i}" for i in range(40))]
    attributes = np.abs(data.attributes)
    attributes[0, 0] = -1

    def lines(rows):
        return "".join(" ".join(map(str, row)) + "\r\n" for row in rows)

    return data, {
        "AwA2-base.zip": {
            "classes.txt": "".join(f"{i + 1:6}\t{name}\n" for i, name in enumerate(names)),
            "predicate-matrix-continuous.txt": lines(attributes),
        },
        "AwA2-features.zip": {
            "Features/ResNet101/AwA2-features.txt": lines(data.features),
            "Features/ResNet101/AwA2-labels.txt": lines(data.labels[:, None] + 1),
        },
    }


def supply(folder, archives, packed=True):
    (folder / "awa").mkdir(exist_ok=True)
    for archive, files in archives.items():
        with zipfile.ZipFile(folder / "awa" / archive, "w") as zipped:
            for name, text in files.items():
                zipped.writestr(f"Animals_with_Attributes2/{name}", text)
            if not packed:
                zipped.extractall(folder / "awa")
        if not packed:
            (folder / "awa" / archive).unlink()


@pytest.mark.parametrize("packed", [True, False])
def test_the_official_files_are_read_and_cached(official, tmp_path, packed):
    with pytest.raises(mc.tasks.DataUnavailable, match="AwA2-base.zip"):
        mc.tasks.animals()
    supply(tmp_path, official[1], packed)
    for _ in range(2):
        cache._loaded.clear()
        found = awa.read_awa2()
        np.testing.assert_array_equal(found.features, official[0].features)
        np.testing.assert_array_equal(found.labels, official[0].labels)
        assert found.attributes[0, 0] == pytest.approx(found.attributes[1:, 0].mean())
    tasks = mc.tasks.animals(5, 1, 1, components=2, outside_imagenet=True)
    assert set(tasks.test.class_names.values()) == set(awa.OUTSIDE_IMAGENET)
    assert len(tasks.train.class_names) == 30


def test_a_damaged_copy_is_named(official, tmp_path):
    official[1]["AwA2-features.zip"]["Features/ResNet101/AwA2-labels.txt"] = "1\n2\n"
    supply(tmp_path, official[1])
    with pytest.raises(mc.tasks.DataUnavailable, match="100 rows of features, and 2 labels"):
        awa.read_awa2()
