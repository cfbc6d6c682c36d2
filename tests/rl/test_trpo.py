import math

import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from torch.distributions import Normal, kl_divergence

import metacourse as mc
from metacourse.rl.adaptation import Experience
from metacourse.rl.surrogate import Surrogate
from metacourse.rl.trpo import conjugate_gradient, line_search, natural_step


def gaussian(mean, std):
    """A policy with no input to speak of, and the surrogate of one action of it."""
    policy = mc.rl.GaussianPolicy(1, 1, (), inner_steps=0).double()
    policy.set_weights(torch.tensor([math.log(std), 0, mean], dtype=torch.float64))
    zero = torch.zeros(1, 1, 1, 1, dtype=torch.float64)
    return Surrogate(policy, [], Experience(zero, zero, zero[0], 1 + zero[0]))


def test_the_kl_divergence_runs_from_the_old_policy_to_the_new():
    narrow, wide = gaussian(0, 1), gaussian(1, 2)
    assert narrow.trial(wide.theta)[1] == pytest.approx(0.443147, abs=1e-6)
    assert wide.trial(narrow.theta)[1] == pytest.approx(1.306853, abs=1e-6)


def test_a_full_step_that_breaks_the_limit_is_shrunk():
    surrogate = gaussian(0, 0.5)
    theta, fisher = surrogate.theta, surrogate.fisher()
    matrix = torch.stack([fisher(row) for row in torch.eye(3).double()])
    torch.testing.assert_close(matrix, torch.tensor([2.0, 0, 4]).double().diag())
    gradient = torch.tensor([1.0, 0, 1]).double()
    step = natural_step(gradient, fisher, 0.01)
    assert step.tolist() == pytest.approx([-0.081650, 0, -0.040825], abs=1e-6)
    assert surrogate.trial(theta + step)[1] == pytest.approx(0.010969, abs=1e-6)
    moved, kl = line_search(
        lambda new: (gradient @ (new - theta), surrogate.trial(new)[1]), theta, step, 0.01
    )
    torch.testing.assert_close(moved, theta + 0.8 * step)
    assert kl == pytest.approx(0.006890, abs=1e-6)
    assert kl == pytest.approx(kl_divergence(Normal(0, 0.5), Normal(moved[2], moved[0].exp())))


@pytest.mark.parametrize("outcome", [(1.0, 0.0), (-1.0, 1.0), (math.nan, 0.0), (-1.0, math.nan)])
def test_a_step_that_never_passes_is_not_taken(outcome):
    theta = torch.ones(2)
    moved, kl = line_search(lambda _: torch.tensor(outcome), theta, theta, 0.01)
    assert (moved.tolist(), kl) == ([1, 1], 0)


@settings(derandomize=True, max_examples=30, deadline=None)
@given(st.integers(1, 8), st.integers(0, 1000), st.sampled_from([1e-12, 1.0, 1e12]))
def test_conjugate_gradient_matches_a_dense_solve(size, seed, scale):
    torch.manual_seed(seed)
    root, b = torch.randn(size, size).double(), scale * torch.randn(size).double()
    matrix = root @ root.T + torch.eye(size)
    found = conjugate_gradient(matrix.mv, b, 20)
    torch.testing.assert_close(found, torch.linalg.solve(matrix, b), rtol=1e-7, atol=1e-9 * scale)


def test_an_unfinished_solve_still_meets_the_limit_to_second_order():
    matrix, gradient = torch.logspace(-1, 2, 30).double().diag(), torch.ones(30).double()
    step = natural_step(gradient, matrix.mv, 0.01, iterations=3)
    assert step @ matrix @ step / 2 == pytest.approx(0.01, rel=1e-4)
    assert step @ gradient < 0


def test_no_gradient_gives_no_step():
    assert natural_step(torch.zeros(3), lambda v: v, 0.01).tolist() == [0, 0, 0]
