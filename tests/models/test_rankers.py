import pytest
import torch
from torch import nn

import metacourse as mc
from metacourse.gre_metl import parameter_groups
from metacourse.models import DualEncoder, HypRank
from metacourse.models.dual_encoder import AttributeEncoder
from metacourse.models.gru import TwoWayGRU, gru_step


def test_the_gru_resets_before_its_product():
    # Rows are h₁, h₂ and x. The first two columns of the gates update, and the last two reset.
    gates = torch.tensor([[1.0, 0, 1, 0], [0, 0, 0, 1], [1, 1, 1, 1]])
    candidate = torch.tensor([[1.0, 0], [2, 1], [1, 1]])
    found = gru_step(torch.tensor([1.0, -1]), torch.tensor([0.5]), gates, candidate)
    assert found.tolist() == pytest.approx([0.599245, -0.301693], abs=1e-6)


def test_each_direction_has_its_own_weights_and_the_same_start():
    gru, tokens, context = TwoWayGRU(3, 4, 5), torch.randn(2, 6, 3), torch.randn(2, 5)
    ends = []
    for way, order in enumerate([range(6), range(5, -1, -1)]):
        h = gru.start(context).tanh()
        for step in order:
            h = gru_step(h, tokens[:, step], gru.gates[way], gru.candidate[way])
        ends.append(h)
    torch.testing.assert_close(gru(tokens, context), torch.cat(ends, 1))


@pytest.mark.parametrize("attributes", [1, 6, 7])
def test_the_attribute_encoder_is_two_convolutions(attributes):
    encoder, x = AttributeEncoder(attributes, 3), torch.randn(4, attributes)
    maps = x[:, None]
    for layer, stride in (encoder.first, 1), (encoder.second, 2):
        maps = torch.conv1d(maps, layer.weight.view(8, 3, -1).mT, layer.bias, stride, 1).relu()
    torch.testing.assert_close(encoder(x), encoder.code(maps.mT.flatten(1)))


@pytest.mark.parametrize("groups", [[5, 9], [3, 4, 7]])
@pytest.mark.parametrize("stop", [True, False])
def test_the_gradient_stops_at_the_attribute_code_and_candidates_are_scored_alone(groups, stop):
    torch.manual_seed(0)
    model, x, order = DualEncoder(groups, 8, stop), torch.randn(2, 6, 14), torch.randperm(6)
    assert ("attribute_encoder" in parameter_groups(model)) != stop
    model.requires_grad_()(x).square().sum().backward()
    for name, weight in model.named_parameters():
        stopped = stop and name.startswith("attribute_encoder")
        assert weight.grad is None if stopped else weight.grad.any(), name
    torch.testing.assert_close(model(x[:, order]), model(x)[:, order])


def test_hyprank_reads_the_rivals_but_not_the_padding():
    model, x = HypRank(4, 8), torch.randn(3, 5, 4)
    torch.testing.assert_close(model(nn.functional.pad(x, (0, 0, 0, 3)))[:, :5], model(x))
    assert (model(x[:, :4]) - model(x)[:, :4]).abs().min() > 0


def test_groups_cover_any_module_once():
    deep = nn.Sequential(*(nn.Linear(2, 2) for _ in range(9)))
    deep[8].weight, deep[0].weight.requires_grad = deep[7].weight, False
    models = [deep, nn.Linear(1, 1), nn.LSTM(2, 2, 3), mc.models.Conv4(5), DualEncoder([2, 3])]
    for model in models:
        groups = parameter_groups(model)
        found = [id(weight) for own in groups.values() for weight in own]
        assert sorted(found) == sorted(id(w) for w in model.parameters() if w.requires_grad)
        assert len(groups) <= 6
    assert list(groups) == ["encoders.0", "gru", "output"]
    named = parameter_groups(deep, {"ends": ["0", "8"], "one": "1", "bias": ["1.bias"]})
    assert {k: len(own) for k, own in named.items()} == {"ends": 2, "one": 1, "bias": 1, "rest": 12}
    with pytest.raises(ValueError, match="'head', which has no"):
        parameter_groups(deep, ["head"])
