import pytest
import torch

import metacourse as mc
from tests.rl.examples import SHORT, acting, tiny_policy, train


@pytest.mark.parametrize("shape", [(2,), (5, 2), (3, 5, 2)])
def test_it_acts_as_its_layers_do_with_its_own_weights_or_a_row_for_each_task(shape):
    policy, seen = tiny_policy(hidden=(4, 3)), torch.randn(2, *shape)
    rows = torch.randn(2, len(policy.weights()))
    both = policy(seen, rows)
    policy.set_weights(rows[1])
    expected, alone = acting(policy, rows[1], seen[1]), policy(seen[1].numpy())
    for found in ((both.mean[1], both.stddev[1]), (alone.mean, alone.stddev)):
        torch.testing.assert_close(found, (expected.mean, expected.stddev))
    with pytest.raises(ValueError, match="shape … × 2"):
        policy(torch.zeros(3))


@pytest.mark.parametrize("name", ["log_std", "layers.0.weight"])
def test_a_frozen_parameter_moves_in_neither_loop(name):
    policy = tiny_policy()
    before = policy.get_parameter(name).requires_grad_(False).clone()
    with torch.inference_mode():
        assert all(train(policy, regularizer=mc.Inequality(mc.inequality.gini)).kl)
    policy.set_weights(mc.rl.adapt(policy, SHORT, [[0, 1]])[-1].weights[0])
    assert torch.equal(policy.get_parameter(name).cpu(), before)
    with pytest.raises(ValueError, match="no trainable"):
        train(policy.requires_grad_(False))


def test_a_subclass_acts_with_its_own_mean_and_is_loaded_into(tmp_path):
    class Shifted(mc.rl.GaussianPolicy):
        def mean(self, x, *layers):
            return super().mean(x, *layers) + 5

    policy = Shifted(hidden=[3])
    batch = mc.rl.roll_out(policy, SHORT, [[0, 0]], 200)
    assert (batch.actions - policy(batch.observations).mean).mean().abs() < 0.1
    assert batch.actions.mean() > 4
    mc.save(policy, tmp_path / "policy")
    loaded = mc.load(tmp_path / "policy", Shifted(hidden=[3]), device="cpu")
    assert torch.equal(loaded.weights(), policy.weights())


def test_changes_that_rollouts_would_ignore_are_refused():
    forward = type("Mine", (mc.rl.GaussianPolicy,), {"forward": lambda *_: None})()
    layers, extra = tiny_policy(), tiny_policy()
    layers.layers.insert(1, torch.nn.Tanh())
    extra.gain = torch.nn.Parameter(torch.ones(1))
    for policy in (forward, layers, extra):
        with pytest.raises(TypeError, match="`mean` and `std`"):
            mc.rl.evaluate(policy, SHORT)


def test_an_index_with_a_constructor_of_its_own_gets_the_default_weight():
    class Gini(mc.Inequality):
        def __init__(self):
            super().__init__(mc.inequality.gini)

    policy = tiny_policy()
    train(policy, regularizer=Gini(), steps=1)
    assert policy.provenance["regularizer"]["weight"] == 0.1
