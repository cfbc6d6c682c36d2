import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.signal import lfilter

import metacourse as mc


def ragged(scale=1.0):
    torch.manual_seed(0)
    running = (torch.arange(12) < torch.randint(4, 13, (2, 9, 1))).double()
    seen = scale * torch.randn(2, 9, 12, 2).double()
    return mc.rl.Rollouts(seen, seen, torch.randn(2, 9, 12) * running, running)


@settings(derandomize=True, max_examples=40, deadline=None)
@given(st.lists(st.floats(-9, 9), min_size=1, max_size=70), st.floats(0, 1))
def test_rewards_to_go_are_a_backward_filter(rewards, discount):
    found = mc.rl.rewards_to_go(torch.tensor(rewards, dtype=torch.float64), discount)
    np.testing.assert_allclose(found, lfilter([1], [1, -discount], rewards[::-1])[::-1], atol=1e-9)


@pytest.mark.parametrize("leave_one_out", [False, True])
@pytest.mark.parametrize("scale", [1e-4, 1.0, 1e5])
def test_the_baseline_is_a_least_squares_fit_in_any_units(leave_one_out, scale):
    batch = ragged(scale)
    found = mc.rl.linear_baseline(batch, batch.rewards, leave_one_out)
    for task, (seen, _, targets, running) in enumerate(zip(*ragged(), strict=True)):
        time = np.broadcast_to((np.arange(12)[:, None] / 100) ** np.arange(4), (9, 12, 4))
        x = np.concatenate([seen.numpy(), seen.numpy() ** 2, time], -1)
        for rollout in range(9):
            used = running.bool().numpy().copy()
            used[rollout] &= not leave_one_out
            fit = np.linalg.lstsq(x[used], targets.numpy()[used])[0]
            known = targets.numpy()[used]
            ends = (known.min(), known.max()) if leave_one_out else (None, None)
            expected = np.clip(x[rollout] @ fit, *ends) * running[rollout].numpy()
            np.testing.assert_allclose(found[task, rollout], expected, atol=1e-3)


def test_advantages_are_standardised_in_each_task_and_zero_after_the_end():
    batch = ragged()
    scales = torch.tensor([1e-9, 1e6])[:, None, None]
    gains = mc.rl.advantages(batch._replace(rewards=batch.rewards * scales))
    torch.testing.assert_close(gains, mc.rl.advantages(batch))
    for each, running in zip(gains, batch.running.bool(), strict=True):
        assert each[running].mean() == pytest.approx(0, abs=1e-6)
        assert each[running].std(correction=0) == pytest.approx(1)
        assert not each[~running].any()


def test_a_rollout_that_outlasts_the_others_gets_no_wild_baseline():
    torch.manual_seed(0)
    running = (torch.rand(200, 5, 60) < 0.9).cumprod(-1).roll(1, -1).float()
    running[..., 0] = 1
    seen = torch.randn(200, 5, 60, 1)
    batch = mc.rl.Rollouts(seen, seen, -torch.rand(200, 5, 60) * running, running)
    to_go = mc.rl.rewards_to_go(batch.rewards)
    assert (to_go - mc.rl.linear_baseline(batch, to_go, leave_one_out=True)).norm() < to_go.norm()


@pytest.mark.parametrize("offset", [0, 1e9])
def test_many_features_and_few_steps_do_not_explain_the_actions_away(offset):
    torch.manual_seed(0)
    seen, rewards = torch.randn(1, 20, 1, 12).double(), torch.randn(1, 20, 1).double()
    gains = mc.rl.advantages(mc.rl.Rollouts(seen, seen, rewards + offset, rewards * 0 + 1))
    expected = (rewards - rewards.mean()) / rewards.std(correction=0)
    torch.testing.assert_close(gains, expected, atol=1e-5, rtol=0)


@pytest.mark.parametrize("reward", [0.0, -0.37])
def test_equal_outcomes_favour_no_action(reward):
    seen = torch.zeros(2, 5, 3, 1)
    batch = mc.rl.Rollouts(seen, seen, torch.full((2, 5, 3), reward), torch.ones(2, 5, 3))
    assert not mc.rl.advantages(batch).any()
