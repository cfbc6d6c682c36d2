"""mini-ImageNet, CIFAR-100 and AwA2's photos, on made-up files of their layouts."""

import hashlib
import io
import pickle
import shutil
import tarfile
import tracemalloc

import numpy as np
import pytest
import torch
from PIL import Image
from torchvision.datasets import CIFAR100

import metacourse as mc
from metacourse.datasets import cache, mini_imagenet
from metacourse.datasets.mini_imagenet import read_mini_imagenet
from metacourse.tasks import standing_in

CLASSES = {"train": range(4), "val": range(4, 6), "test": range(6, 9)}


@pytest.fixture(autouse=True)
def data(tmp_path, monkeypatch):
    monkeypatch.setenv("METACOURSE_DATA", str(tmp_path / "data"))
    monkeypatch.setenv("METACOURSE_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr(standing_in, "_failed", set())
    return tmp_path / "data"


@pytest.fixture
def folder(data):
    """Each image's red is ten times its class, and its green its number."""
    (images := data / "mini-imagenet" / "images").mkdir(parents=True)
    for split, classes in CLASSES.items():
        rows = [(f"c{label}i{n}.png", label, n) for n in range(3) for label in classes]
        for name, label, n in rows:
            Image.new("RGB", (20 + n, 30), (10 * label, n, 0)).save(images / name)
        lines = ["filename,label", *(f"{name},é{label}" for name, label, _ in rows), ""]
        (images.parent / f"{split}.csv").write_text("\n".join(lines), encoding="utf-8")
    return images.parent


def assert_whole(photos):
    assert photos.names == tuple(f"é{label}" for label in range(9))
    assert photos.images[:, :2, 0, 0].tolist() == [[10 * c, n] for c in range(9) for n in range(3)]
    assert photos.parts.tolist() == [4, 2, 3] and photos.images.dtype == np.uint8


def test_episodes_come_from_the_listed_split_with_the_right_labels(folder):
    splits = mc.tasks.mini_imagenet(2, 1, 2, size=8)
    assert splits.test.name == "mini-ImageNet (27 of its 60,000 images) at 8 px, test"
    for tasks, classes in zip(splits, CLASSES.values(), strict=True):
        batch = tasks.sample(20)
        seen = (batch.query_x[:, :, 0, 0, 0] * 25.5).round().long()
        assert torch.equal(seen, batch.classes.gather(1, batch.query_y))
        assert set(seen.flatten().tolist()) == set(classes)


def test_augmenting_mirrors_and_shifts_training_images_alone(folder):
    for path in (folder / "images").iterdir():
        Image.linear_gradient("L").rotate(90).resize((16, 16)).save(path)  # lighter to the right
    plain, changed = (mc.tasks.mini_imagenet(2, 1, 2, size=16, augment=a) for a in (False, True))
    assert torch.equal(plain.test.sample(2).query_x, changed.test.sample(2).query_x)
    rows = torch.cat([changed.train.sample(2, seed).query_x[:, :, 0, 0] for seed in range(30)])
    row = plain.train.sample(1).query_x[0, 0, 0, 0]
    views = [each[start : start + 12] for each in (row, row.flip(0)) for start in range(5)]
    assert {*map(tuple, rows[..., 2:14].flatten(0, 1).tolist())} == {(*v.tolist(),) for v in views}


def test_a_zip_gives_the_same(folder, tmp_path):
    archive = shutil.make_archive(tmp_path / "copy", "zip", folder.parent)
    shutil.rmtree(folder)
    folder.mkdir()
    shutil.move(archive, folder)
    assert_whole(read_mini_imagenet(8))


@pytest.mark.parametrize(
    "save",
    [
        lambda text: text.replace(",", ";").replace("\n", "\r\n").encode("cp1252"),
        lambda text: text.replace(",", "\t").encode("utf-16"),
        lambda text: f"My split\n\n{text}\n,\n".encode("utf-8-sig"),
        lambda text: (
            text.replace("filename,label", '"FileName", Label ').replace("\n", "\r").encode()
        ),
    ],
)
def test_lists_as_spreadsheets_save_them(folder, save):
    for path in folder.glob("*.csv"):
        path.write_bytes(save(path.read_text(encoding="utf-8")))
    assert_whole(read_mini_imagenet(8))


@pytest.mark.parametrize(
    ("file", "content", "words"),
    [
        ("images/c1i1.png", "<html>", "c1i1.png is not a readable"),
        ("val.csv", "filename,label\nnone.png,a", "val.csv, line 2, 'none.png' is missing"),
        ("val.csv", "filename,label\nc0i0.png,new", "val.csv, line 2.*repeat"),
        ("val.csv", "filename,label\nc4i0.png,é0", "another split"),
        ("val.csv", "filename,label\n", "lists no images"),
        ("test.csv", "c6i0.png,a", "test.csv has no header"),
    ],
)
def test_a_fault_is_named(folder, file, content, words):
    (folder / file).write_text(content, encoding="utf-8")
    with pytest.raises(mc.tasks.DataUnavailable, match=words):
        read_mini_imagenet(8)


def test_it_is_decoded_once_until_a_file_changes(folder, monkeypatch):
    read_mini_imagenet(8)
    with monkeypatch.context() as patch:
        patch.setattr(cache, "_loaded", {})
        patch.delattr(mini_imagenet, "read_pictures")
        assert_whole(read_mini_imagenet(8))
    Image.new("RGB", (9, 9), "white").save(folder / "images" / "c0i0.png")
    assert read_mini_imagenet(8).images[0].min() == 255


def test_the_images_are_held_once(folder):
    read_mini_imagenet(8)  # for the imports
    mc.tasks.mini_imagenet(2, 1, 1, size=8)
    tracemalloc.start()
    mc.tasks.mini_imagenet(2, 1, 1, size=512).train.describe()
    held = tracemalloc.get_traced_memory()[0]
    tracemalloc.stop()
    assert held < 1.1 * 27 * 3 * 512**2


@pytest.mark.parametrize("kind", ["MAML", "Prototypical"])
def test_a_validation_split_of_too_few_classes_uses_the_first_labels(folder, kind):
    validation = mc.tasks.mini_imagenet(3, 1, 2, size=16).validation
    assert validation.sample(9).query_y.unique().tolist() == [0, 1]
    score = mc.evaluate(getattr(mc, kind)(mc.models.Conv4(3, 4, True, 3, 16)), validation, 4)
    assert "only 2 classes" in repr(score) and np.isfinite(score.calibration.log_losses).all()


@pytest.fixture
def cifar(server, monkeypatch):
    """Each image's red is its class."""
    labels = [*range(100)] * 2
    half = {"data": np.kron(np.outer(labels, [1, 0, 0]), [1] * 1024).astype("u1")}
    files = dict.fromkeys(["train", "test"], pickle.dumps(half | {"fine_labels": labels}))
    files["meta"] = pickle.dumps({"fine_label_names": [f"thing {n}" for n in range(100)]})
    with tarfile.open(fileobj=(packed := io.BytesIO()), mode="w:gz") as archive:
        for name, content in files.items():
            (entry := tarfile.TarInfo(f"{CIFAR100.base_folder}/{name}")).size = len(content)
            archive.addfile(entry, io.BytesIO(content))
    files["tgz"] = packed.getvalue()
    md5 = {name: hashlib.md5(content).hexdigest() for name, content in files.items()}
    server.pages[f"/{CIFAR100.filename}"] = files["tgz"], len(files["tgz"])
    monkeypatch.setattr(CIFAR100, "url", f"{server.url}/{CIFAR100.filename}")
    monkeypatch.setattr(CIFAR100, "tgz_md5", md5["tgz"])
    monkeypatch.setattr(CIFAR100, "train_list", [["train", md5["train"]]])
    monkeypatch.setattr(CIFAR100, "test_list", [["test", md5["test"]]])
    monkeypatch.setitem(CIFAR100.meta, "md5", md5["meta"])


def test_without_mini_imagenet_cifar_stands_in_by_name(cifar, capsys):
    splits = mc.tasks.photos_or_stand_in(5, 1, 3)
    assert "CIFAR-100 (stand-in for mini-ImageNet)" in capsys.readouterr().out
    assert [len(tasks.class_names) for tasks in splits] == [64, 16, 20]
    batch = splits.test.sample(4)
    assert torch.equal((batch.support_x[:, :, 0, 5, 7] * 255).round().long(), batch.classes)
    assert "stand-in" in splits.test.name and not batch.support_x[:, :, 1:].any()


def test_another_archive_is_never_unpickled(data):
    (data / "cifar100").mkdir(parents=True)
    (data / "cifar100" / CIFAR100.filename).write_bytes(b"other")
    with pytest.raises(mc.tasks.DataUnavailable, match="not the original"):
        mc.tasks.cifar100()


def test_without_a_network_emblems_stand_in_and_can_be_told_apart(capsys):
    test = mc.tasks.photos_or_stand_in(5, 5, 5).test
    assert "built-in emblems (stand-in for mini-ImageNet)" in capsys.readouterr().out
    assert 0.3 < mc.evaluate(mc.Prototypical(torch.nn.Flatten()), test, 32).mean < 0.9


def test_the_animals_photos_are_split_as_their_features_are(data):
    with pytest.raises(mc.tasks.DataUnavailable, match="AwA2-data.zip"):
        mc.tasks.animal_photos()
    features = mc.tasks.animals(source="generated", split=2)
    for name in (name for tasks in features for name in tasks.class_names.values()):
        (own := data / "Animals_with_Attributes2" / "JPEGImages" / name).mkdir(parents=True)
        for number in range(2):
            Image.new("RGB", (12, 9)).save(own / f"{number}.jpg")
    for ours, theirs in zip(
        mc.tasks.animal_photos(5, 1, 1, size=8, split=2), features, strict=True
    ):
        assert set(ours.class_names.values()) == set(theirs.class_names.values())
