import pytest
import torch
from torch.autograd.functional import hessian

import metacourse as mc
from metacourse.models import policy as policy_module
from metacourse.rl.adaptation import Experience
from tests.rl.examples import acting, plain_objective, sampled

INNER_STEPS = pytest.mark.parametrize("inner_steps", [0, 1, 2])


@pytest.fixture(params=[24, 4000], autouse=True)
def chunks_of_every_size(request, monkeypatch):
    monkeypatch.setattr(policy_module, "CACHE_ROWS", request.param)


@INNER_STEPS
def test_the_gradient_and_a_trial_match_a_plain_loop(inner_steps):
    surrogate, _ = sampled(inner_steps=inner_steps)
    theta = surrogate.theta.clone().requires_grad_()
    expected = torch.autograd.grad(plain_objective(surrogate, theta)[0], theta)[0]
    torch.testing.assert_close(surrogate.gradient(), expected)
    elsewhere = theta + 0.05 * torch.randn_like(theta)
    found = torch.stack(surrogate.trial(elsewhere.detach()))
    torch.testing.assert_close(found, plain_objective(surrogate, elsewhere))


@INNER_STEPS
def test_the_fisher_product_matches_the_dense_hessian_of_the_kl_divergence(inner_steps):
    surrogate, _ = sampled(inner_steps=inner_steps, inner_lr=0.3)
    dense = hessian(lambda theta: plain_objective(surrogate, theta)[1], surrogate.theta)
    found = torch.stack([*map(surrogate.fisher(), torch.eye(len(dense)).double())])
    torch.testing.assert_close(found, dense)


def test_the_fisher_matrix_is_the_covariance_of_the_score():
    surrogate, _ = sampled(inner_steps=0)
    after, policy = surrogate.after, surrogate.policy
    seen = after.observations.flatten(0, 2)[torch.multinomial(after.shares.flatten(), 10**5, True)]
    actions = acting(policy, surrogate.theta, seen).sample()

    def log_p(theta, seen, action):
        acts = policy(seen, theta)
        return acts.log_prob(action).sum()

    scores = torch.func.vmap(torch.func.grad(log_p), (None, 0, 0))(surrogate.theta, seen, actions)
    dense = scores.T @ scores / len(scores)
    found = torch.stack([*map(surrogate.fisher(), torch.eye(len(dense)).double())])
    assert (found - dense).norm() < 0.03 * dense.norm()


def test_a_subsample_estimates_the_same_product():
    surrogate, _ = sampled(family=mc.rl.Navigation(horizon=50), rollouts=40)
    vector = torch.randn_like(surrogate.theta)
    exact, estimate = surrogate.fisher()(vector), surrogate.fisher(0.25)(vector)
    assert 0 < (estimate - exact).norm() < 0.1 * exact.norm()


def test_thinning_never_picks_padding_and_covers_a_task_evenly():
    torch.manual_seed(0)
    running = (torch.arange(100) < torch.tensor([[100], [20]])).float()[:, None].repeat(1, 10, 1)
    time = torch.arange(100.0).expand(2, 10, 100)
    shares = running / running.sum((1, 2), keepdim=True)
    thin = Experience(time[..., None], time[..., None], time, shares).thinned(0.3)
    assert thin.advantages.shape == (2, 1, 300)
    assert thin.advantages[1].max() == 19
    assert thin.mean(thin.advantages).tolist() == pytest.approx([49.5, 9.5], abs=0.2)
