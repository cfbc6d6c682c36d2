"""A user's own module stays what it is through saving, resuming and scoring."""

from functools import partial

import numpy as np
import pytest
import torch
import torch.nn.functional as F
from torch import nn

import metacourse as mc
from metacourse.training import files
from metacourse.training.footprint import alive_at_once
from metacourse.training.settings import first_difference
from tests.references import blobs


class Tempered(nn.Module):
    def __init__(self, temperature):
        super().__init__()
        self.temperature, self.head = temperature, nn.Linear(6, 3)

    def forward(self, x):
        return self.head(x) / self.temperature


def train(path, temperature=1.0, smoothing=0.0):
    loss = partial(F.cross_entropy, label_smoothing=smoothing)
    return mc.meta_train(mc.MAML(Tempered(temperature), loss=loss), blobs(), 2, 2, checkpoint=path)


@pytest.mark.parametrize("change", [{"temperature": 9.0}, {"smoothing": 0.5}])
def test_a_changed_model_or_loss_does_not_inherit_a_run(change, tmp_path):
    first = train(tmp_path / "run")
    assert train(tmp_path / "run").loss == first.loss
    with pytest.raises(mc.CheckpointError, match=next(iter(change))):
        train(tmp_path / "run", **change)


def test_a_run_that_was_stored_without_those_settings_resumes(tmp_path):
    first = train(path := tmp_path / "run")
    tensors, about = files.read(path)
    about["run"] = {k: v for k, v in about["run"].items() if not k.startswith("own.")}
    files.write(path, tensors, about)
    assert train(path).loss == first.loss


def test_the_number_of_the_gpu_is_no_part_of_a_run():
    on = "Parameter containing: [torch.float32 of size 3 (cuda:{})]".format
    assert first_difference({"layers.rates": on(0)}, {"layers.rates": on(1)}) is None


def tied():
    model = nn.Sequential(nn.Linear(6, 6), nn.Tanh(), nn.Linear(6, 6))
    model[2].weight = model[0].weight
    return model


def test_tied_weights_stay_tied_beside_a_learners_own(tmp_path):
    mc.save(learner := mc.Siamese(tied()), tmp_path / "file")
    loaded = mc.load(tmp_path / "file", tied(), device="cpu")
    assert loaded.model[2].weight is loaded.model[0].weight
    torch.testing.assert_close(loaded.state_dict(), learner.state_dict())


@pytest.mark.parametrize(
    "build",
    [
        lambda: mc.MAML(mc.models.Additive([2, 3])).double(),
        lambda: mc.MANN(mc.models.MLP(6, 4), 3, 8, 8, 4, np.int64(2)),
    ],
)
def test_a_built_in_model_rebuilds_whatever_its_numbers_types(build, tmp_path):
    mc.save(learner := build(), tmp_path / "file")
    loaded = mc.load(tmp_path / "file", device="cpu")
    torch.testing.assert_close(loaded.state_dict(), learner.state_dict())


def test_a_frozen_backbone_uses_the_statistics_of_a_norm_without_weights():
    backbone = nn.Sequential(nn.Linear(6, 4), nn.BatchNorm1d(4, affine=False))
    model, x = nn.Sequential(backbone.requires_grad_(False), nn.Linear(4, 3)), torch.randn(6, 6)
    logits = mc.MAML(model, inner_steps=0).adapt(x[:3], torch.arange(3))(x[3:])
    torch.testing.assert_close(logits, model(x[3:]))


@pytest.mark.parametrize("no_limit", [0, False])
def test_a_clip_of_zero_is_no_limit(no_limit):
    def losses(clip):
        torch.manual_seed(0)
        return mc.meta_train(mc.MAML(Tempered(1.0)), blobs(), 3, 2, clip=clip).loss

    assert losses(no_limit) == losses(None)


def test_scoring_takes_the_same_memory_for_any_number_of_inner_steps():
    model, episode = mc.models.Conv4(5, 8), mc.tasks.glyphs().test.sample(1).task(0)

    @torch.no_grad()
    def footprint(steps):
        return alive_at_once(mc.MAML(model, 0.1, steps).outcome, episode)

    assert footprint(3) == footprint(30)
    assert footprint(3)[0] == 5 * 7 * 7 * 9 * 8 * 4  # the second layer's patches


def test_ranking_has_no_entropy_and_its_metrics_do_not_subtract():
    at = {k: mc.tasks.generated_results(k=k) for k in (1, 5)}
    ranker = mc.ranking.Ranker(at[1].train.model_sizes["inputs"])
    learner = mc.MAML(ranker, 0.1, loss=mc.ranking.pair_loss)
    with pytest.raises(ValueError, match="ranking"):
        mc.meta_train(learner, at[1].train, 1, 2, mc.MaxEntropy())
    with pytest.raises(ValueError, match="same tasks"):
        mc.evaluate(learner, at[1].test, 2) - mc.evaluate(learner, at[5].test, 2)
