import copy

import pytest
import torch
import torch.nn.functional as F
from sklearn.neighbors import NearestCentroid
from torch import nn

import metacourse as mc
from tests.references import blobs


@pytest.mark.parametrize("name", ["adam", "sgd"])
def test_it_adapts_as_torch_optim_would(name):
    model, episode = mc.models.MLP(6, 3, [5]).double(), blobs().sample(1).task(0)
    x, scales, twin = episode.support_x.double(), [0.1, 1, 3, 10], copy.deepcopy(model)
    groups = [{"params": w, "lr": 0.01 * s} for w, s in zip(twin.parameters(), scales, strict=True)]
    optimizer = {"adam": torch.optim.Adam, "sgd": torch.optim.SGD}[name](groups)
    for _ in range(4):
        optimizer.zero_grad()
        F.cross_entropy(twin(x), episode.support_y).backward()
        optimizer.step()
    learner = mc.FineTuner(model, 0.01, 4, scales=scales, optimizer=name)
    torch.testing.assert_close(learner.adapt(x, episode.support_y)(x), twin(x))


def test_prototypes_are_nearest_centroids():
    learner, (x, y, queries, *_) = mc.Prototypical(nn.Identity()), blobs().sample(1).task(0)
    x, y = torch.cat([x, x[:1] + 1, x + torch.randn_like(x)]), torch.cat([y, y[:1], y])
    expected = NearestCentroid().fit(x, y).predict(queries := 3 * torch.randn(50, 6))
    assert learner.adapt(x, y)(queries).argmax(1).tolist() == expected.tolist()
    logits = learner.adapt(torch.tensor([[1.0], [-2]]), torch.arange(2))(torch.zeros(1, 1))
    assert logits.softmax(1)[0].tolist() == pytest.approx([0.952574, 0.047426], abs=1e-6)


def test_a_groups_rate_gets_the_sum_of_its_weights_gradients(tmp_path):
    model, episode = mc.models.MLP(6, 3, [5]), blobs().sample(1).task(0)
    grouped, single = mc.GroupSGD(model, 0.3), mc.MetaSGD(model, 0.3)
    for learner in (grouped, single):
        learner.outcome(episode).objective.backward()
    sums = torch.stack([rate.grad.sum() for rate in single.rates]).view(2, 2).sum(1)
    torch.testing.assert_close(torch.stack([rate.grad for rate in grouped.rates]), sums)
    mc.save(grouped, tmp_path / "learner")
    assert [rate.item() for rate in mc.load(tmp_path / "learner").rates] == pytest.approx([0.3] * 2)
