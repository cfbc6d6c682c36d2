import math
from functools import partial

import pytest
import torch

import metacourse as mc
from metacourse.rl.adaptation import log_likelihood
from metacourse.rl.penalty import Penalty, task_losses
from tests.rl.examples import SHORT, Bandit, sampled, tiny_policy, train

THEIL = mc.Inequality(mc.inequality.theil, weight=1.0)
TARGETS = torch.tensor([[-0.5], [0.2], [1.0]])
INDICES = [
    mc.inequality.theil,
    partial(mc.inequality.generalized_entropy, order=0),
    partial(mc.inequality.generalized_entropy, order=2),
    mc.inequality.atkinson,
    mc.inequality.gini,
    mc.inequality.variance_of_logs,
]


def slope(regularizer, rollouts, seed, family=None, mean=0.0):
    """The estimate of dI/dμ, for actions drawn from N(μ, 0.5²)."""
    policy, family = mc.rl.GaussianPolicy(1, 1, ()), family or Bandit()
    policy.set_weights(torch.tensor([math.log(0.5), 0, mean]))
    batch = mc.rl.roll_out(policy, family, TARGETS, rollouts, seed)
    log_p = log_likelihood(policy(batch.observations), batch.actions)
    change = Penalty(regularizer, batch, family).change(log_p - log_p.detach())
    return torch.autograd.grad(change, policy.layers[0].bias)[0].item()


@pytest.mark.parametrize(
    ("rollouts", "repeats", "expected", "tolerance"),
    [(2000, 100, -0.4593, 0.007), (20, 2000, -0.4357, 0.015)],  # few rollouts bias it by 5%
)
def test_the_gradient_of_theil_through_sampling(rollouts, repeats, expected, tolerance):
    estimates = torch.tensor([slope(THEIL, rollouts, seed) for seed in range(repeats)])
    assert estimates.mean() == pytest.approx(expected, abs=tolerance)


def exact_slope(index, losses):
    return torch.func.grad(lambda mean: index(losses(mean)))(torch.tensor(0.0)).item()


@pytest.mark.parametrize("index", INDICES)
def test_every_index_gets_its_exact_slope(index):
    exact = exact_slope(index, lambda mean: (mean - TARGETS[:, 0]).square() + 0.25)
    assert slope(mc.Inequality(index, 3), 200_000, 0) == pytest.approx(3 * exact, rel=0.04)


def test_an_action_is_credited_with_all_later_rewards_undiscounted():
    class Walk(Bandit):
        horizon, best_return = 30, 7.0

        def step(self, tasks, states, actions):
            states = states + actions / 10
            rewards = -(states - tasks).square().sum(-1)
            return states, rewards, rewards > 0

    time = torch.arange(1.0, 31)
    exact = exact_slope(
        mc.inequality.theil,
        lambda mean: 7 + ((mean * time / 10 - TARGETS).square() + 0.0025 * time).sum(1),
    )
    assert slope(THEIL, 5000, 0, Walk()) == pytest.approx(exact, rel=0.03)


def test_the_line_search_sees_the_penalty_whose_gradient_the_step_follows():
    plain, taml = sampled()[0], sampled(THEIL)[0]
    pull = taml.penalty_gradient()
    nudged = taml.theta + 1e-6 * pull
    (without, kl), (with_penalty, same_kl) = plain.trial(nudged), taml.trial(nudged)
    assert with_penalty - without == pytest.approx(1e-6 * float(pull @ pull), rel=1e-4)
    assert pull.norm() > 0.01
    assert kl == same_kl


@pytest.mark.parametrize("index", INDICES)
def test_weight_zero_is_maml_exactly_and_more_is_not(index):
    policies = [tiny_policy() for _ in range(3)]
    terms = [None, mc.Inequality(index, 0), mc.Inequality(index, 0.1)]
    histories = [train(p, regularizer=term) for p, term in zip(policies, terms, strict=True)]
    maml, zero, taml = (policy.weights() for policy in policies)
    assert torch.equal(maml, zero)
    assert histories[0].objective == histories[1].objective
    assert (maml - taml).abs().max() > 1e-5
    assert min(histories[2].pull) > 0 == max(histories[1].pull)


def test_the_default_weight_is_a_tenth_and_a_given_one_stands():
    for weight, used in ((None, 0.1), (1.0, 1.0)):
        term, policy = mc.Inequality(mc.inequality.theil, weight), tiny_policy()
        history = train(policy, regularizer=term, steps=1)
        assert history.objective[0] == pytest.approx(history.loss[0] + used * history.index[0])
        assert (policy.provenance["regularizer"]["weight"], term.weight) == (used, 1)


@pytest.mark.parametrize(
    ("bound", "message"), [(-1.0, "best_return = -1"), (None, "a best_return")]
)
def test_a_missing_or_broken_bound_is_an_error(bound, message):
    family, policy = mc.rl.Navigation(horizon=2), tiny_policy()
    family.best_return, before = bound, policy.weights()
    with pytest.raises(ValueError, match=message):
        train(policy, family, regularizer=THEIL)
    assert torch.equal(policy.weights().cpu(), before)


def test_a_return_on_the_bound_is_a_loss_of_zero_despite_rounding():
    family, rewards = Bandit(), torch.full((2, 3, 100), 0.1)
    family.best_return = 10.0
    batch = mc.rl.Rollouts(rewards[..., None], rewards[..., None], rewards, rewards * 0 + 1)
    assert task_losses(batch, family).tolist() == [0, 0]


def test_what_has_no_meaning_for_a_policy_is_refused():
    with pytest.raises(TypeError, match="must be an index"):
        train(tiny_policy(), SHORT, regularizer=mc.Entropy())
    with pytest.raises(ValueError, match="inner_steps cannot be 0"):
        train(tiny_policy(inner_steps=0), regularizer=THEIL)
