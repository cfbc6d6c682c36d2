import pytest
import torch
import torch.nn.functional as F
from hypothesis import given, settings
from hypothesis import strategies as st

import metacourse as mc
from metacourse.learners import normalisation
from metacourse.models import convolution, pooling
from metacourse.models.convolution import Conv3x3


@settings(max_examples=25, derandomize=True, deadline=None)
@given(st.integers(1, 8), st.integers(1, 8), st.integers(1, 3), st.integers(1, 2))
def test_value_and_two_derivatives_match_pytorchs_convolution(height, width, channels, stride):
    torch.manual_seed(0)
    layer = Conv3x3(channels, 2, stride).double()
    x = torch.randn(2, channels, height, width, dtype=torch.float64, requires_grad=True)

    def derivatives(y):
        first = torch.autograd.grad(y.sin().sum(), [x, layer.weight], create_graph=True)
        second = torch.autograd.grad(sum(g.square().sum() for g in first), [x, layer.weight])
        return y, first, second

    expected = derivatives(F.conv2d(x, layer.weight.permute(3, 2, 0, 1), None, stride, 1))
    torch.testing.assert_close(derivatives(layer(x)), expected)


@pytest.mark.parametrize("tasks", [1, 3])
def test_sliding_gives_the_meta_gradient_of_patches(tasks, monkeypatch):
    torch.manual_seed(0)
    first, second = (Conv3x3(*widths, stride=1).double() for widths in ((4, 5), (5, 2)))
    model, x = torch.nn.Sequential(first, torch.nn.Tanh(), second), torch.randn(tasks, 2, 4, 5, 6)

    def loss(weights, images):
        return torch.func.functional_call(model, weights, images.double()).sin().sum()

    def adapted_loss(images):
        weights = dict(model.named_parameters())
        for _ in range(2):
            slopes = torch.func.grad(loss)(weights, images)
            weights = {name: w - 0.01 * slopes[name] for name, w in weights.items()}
        return loss(weights, images.flip(2))

    def meta_gradient():
        return torch.autograd.grad(torch.func.vmap(adapted_loss)(x).sum(), [*model.parameters()])

    expected = meta_gradient()
    monkeypatch.setitem(convolution.OUTPUTS_WORTH_SLIDING, "cpu", 0)
    monkeypatch.delattr(Conv3x3, "patches")
    torch.testing.assert_close(meta_gradient(), expected)


@pytest.mark.parametrize("fused", [False, True])
@pytest.mark.parametrize("transductive", [False, True])
def test_pooling_first_changes_no_answer_and_no_meta_gradient(transductive, fused, monkeypatch):
    monkeypatch.setitem(normalisation.NUMBERS_WORTH_FUSING, "cpu", 0 if fused else 10**9)
    monkeypatch.setattr(pooling, "NUMBERS_IN_CACHE", 100)
    torch.manual_seed(0)
    learner = mc.MAML(mc.models.Conv4(3, 6, True, size=17), 0.3, transductive=transductive).double()
    x, y = torch.rand(6, 1, 17, 17).double(), torch.arange(3)
    for block in learner.model.blocks:
        torch.nn.init.normal_(block[1].weight)  # of both signs

    def found():
        def answer(images):
            return learner.adapt(images[:3], y)(images[3:])

        logits = torch.cat([answer(x)[None], torch.func.vmap(answer)(torch.stack([x.flip(0), -x]))])
        return learner.model(x), logits, torch.autograd.grad(logits.sin().sum(), learner.theta())

    fast, seen = found(), []
    for block in learner.model.blocks:
        block[1].register_forward_hook(lambda *_: seen.append(1))  # which needs the plain order
    torch.testing.assert_close(fast, found())
    assert seen


def test_vmap_over_any_axis_matches_a_loop():
    layer = Conv3x3(2, 3, stride=2)
    x = torch.randn(4, 5, 2, 7, 7)
    slope = torch.func.grad(lambda images: layer(images).square().sum())
    expected = torch.stack([slope(x[:, task]) for task in range(5)])
    torch.testing.assert_close(torch.func.vmap(slope, in_dims=1)(x), expected)
