import os
import pickle

import pytest
import safetensors.torch
import torch
import torch.nn.functional as F
from torch import nn

import metacourse as mc
from metacourse.training import files
from tests.references import assert_same, blobs, small_learner, weights_of

IMAGES = blobs((1, 28, 28))


@pytest.fixture
def path(tmp_path):
    return tmp_path / "learner.safetensors"


def logits(learner, tasks):
    episode = tasks.sample(1).task(0)
    return learner.adapt(episode.support_x, episode.support_y)(episode.query_x)


@pytest.mark.parametrize(
    ("learner", "tasks"),
    [
        (mc.MAML(mc.models.Conv4(3, 4), 0.4, 2, test_steps=3, transductive=True), IMAGES),
        (mc.MAML(mc.models.Conv4(3, 4, pooled=True), first_order=True).double(), IMAGES),
        (mc.Reptile(mc.models.NoConv(3), 0.2, 3), IMAGES),
        (mc.MAML(mc.models.MLP(hidden=[7]), 0.01, loss=nn.L1Loss()), mc.tasks.sinusoids().test),
    ],
)
def test_built_in_learners_come_back_whole(learner, tasks, path):
    next(learner.parameters()).requires_grad_(False)
    mc.meta_train(learner, tasks, 1, 2, seed=4, progress=False)
    mc.save(learner, str(path))
    loaded = mc.load(path)
    assert type(loaded) is type(learner)
    assert_same(logits(loaded, tasks), logits(learner, tasks))
    assert [loaded.provenance["seed"], loaded.provenance["data"]] == [4, tasks.name]
    description = files.read(path)[1]
    assert [description["format"], description["library"]] == [1, mc.__version__]
    losses = [mc.meta_train(each, tasks, 2, 2, progress=False).loss for each in (loaded, learner)]
    assert_same(*losses)


def test_own_code_must_be_passed_in(path):
    def smoothed(predictions, labels):
        return F.cross_entropy(predictions, labels, label_smoothing=0.2)

    learner = small_learner(loss=smoothed).double()
    mc.save(learner, path)
    with pytest.raises(mc.CheckpointError, match=r"Sequential.*model=\.\.\."):
        mc.load(path)
    with pytest.raises(mc.CheckpointError, match=r"smoothed.*loss=\.\.\."):
        mc.load(path, small_learner().model)
    with pytest.raises(mc.CheckpointError, match="float64"):
        mc.load(path, small_learner().model, loss=smoothed)
    loaded = mc.load(path, small_learner(seed=1).model.double(), loss=smoothed, device="cpu")
    assert_same(logits(loaded, blobs()), logits(learner, blobs()))


def test_an_own_learner_is_passed_in_whole(path):
    class Own(mc.MAML):
        pass

    learner = Own(nn.Linear(6, 3))
    mc.save(learner, path)
    with pytest.raises(mc.CheckpointError, match="Own"):
        mc.load(path, nn.Linear(6, 3))
    with pytest.raises(mc.CheckpointError, match="Reptile"):
        mc.load(path, mc.Reptile(nn.Linear(6, 3)))
    assert_same(weights_of(mc.load(path, Own(nn.Linear(6, 3)))), weights_of(learner))


def test_a_built_in_model_with_changed_layers_is_not_rebuilt_as_the_original(path):
    model = mc.models.MLP()
    model.layers[1] = nn.Tanh()
    mc.save(mc.MAML(model), path)
    with pytest.raises(mc.CheckpointError, match="your own MLP"):
        mc.load(path)


def test_a_model_of_another_shape_is_named_and_left_alone(path):
    mc.save(small_learner(), path)
    model = small_learner(seed=1).model
    model[4] = nn.Linear(8, 5)
    before = weights_of(model)
    with pytest.raises(mc.CheckpointError, match=r"4.bias is .*\(3,\) in the file and .*\(5,\)"):
        mc.load(path, model)
    assert_same(weights_of(model), before)


class Trap:
    def __reduce__(self):
        return pytest.fail, ("Loading ran code from the file.",)


DAMAGE = {
    "empty": lambda content: b"",
    "cut off": lambda content: content[:-9],
    "a flipped bit": lambda content: content[:-1] + bytes([content[-1] ^ 1]),
    "an edited setting": lambda content: content.replace(b"0.25", b"0.75"),
    "a web page": lambda content: b"<!doctype html><title>Not found</title>",
    "a pickle": lambda content: pickle.dumps(Trap()),
    "other tensors": lambda content: safetensors.torch.save({"weight": torch.ones(2)}),
}


@pytest.mark.parametrize("damage", DAMAGE)
def test_a_damaged_or_foreign_file_is_one_clear_error(damage, path):
    mc.save(mc.MAML(mc.models.MLP(), 0.25), path)
    path.write_bytes(DAMAGE[damage](path.read_bytes()))
    with pytest.raises(
        mc.CheckpointError, match=r"learner\.safetensors.* (damaged|not a metacourse)"
    ):
        mc.load(path)


@pytest.mark.parametrize(
    ("description", "message"),
    [({"format": 2}, "Upgrade"), ({"learner": {"class": "eval", "settings": {}}}, "eval")],
)
def test_a_later_format_or_an_unknown_class_is_refused(description, message, path):
    files.write(path, {}, description)
    with pytest.raises(mc.CheckpointError, match=message):
        mc.load(path)


def test_a_failed_save_keeps_the_old_file(path, monkeypatch):
    def disk_full(_):
        raise OSError("No space left on device")

    mc.save(small_learner(), path)
    stored = path.read_bytes()
    monkeypatch.setattr(os, "fsync", disk_full)
    with pytest.raises(OSError, match="No space"):
        mc.save(small_learner(seed=1), path)
    assert path.read_bytes() == stored
    assert list(path.parent.iterdir()) == [path]
