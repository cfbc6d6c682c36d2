import math

import gymnasium
import numpy as np
import pytest
import torch
from gymnasium.utils.env_checker import check_env

import metacourse as mc

NAVIGATION = mc.rl.Navigation()
GOALS = NAVIGATION.sample(20_000)


def steady(log_std):
    policy = mc.rl.GaussianPolicy(hidden=())
    policy.set_weights(torch.tensor([log_std] * 2 + [0.0] * 6))
    return policy


def test_standing_still():
    returns = mc.rl.roll_out(steady(-20), NAVIGATION, GOALS, 1).returns
    assert returns.mean() == pytest.approx(-100 * (math.sqrt(2) + math.asinh(1)) / 6, rel=0.01)
    assert mc.inequality.theil(-returns) == pytest.approx(0.079, abs=0.002)


def test_random_actions():
    returns = mc.rl.roll_out(steady(0), NAVIGATION, GOALS, 1).returns
    assert returns.mean() == pytest.approx(-71.0, rel=0.015)


def test_fleeing_makes_the_losses_nearly_equal():
    policy = steady(-20)
    policy.layers[0].bias.data.fill_(5)
    returns = mc.rl.roll_out(policy, NAVIGATION, GOALS, 1).returns
    assert returns.mean() == pytest.approx(-715, rel=0.01)
    assert mc.inequality.theil(-returns) == pytest.approx(0.002, abs=0.0005)


def test_an_oracle_that_heads_straight_for_the_goal():
    oracle = mc.rl.GaussianPolicy(hidden=(), task_inputs=2)
    oracle.set_weights(torch.tensor([-20, -20, -10, 0, 10, 0, 0, -10, 0, 10, 0, 0.0]))
    returns = mc.rl.roll_out(oracle, NAVIGATION, GOALS, 1).returns
    assert returns.mean() == pytest.approx(-0.50, abs=0.01)
    assert (returns > -1e-5).float().mean() == pytest.approx(0.04, abs=0.005)
    assert mc.inequality.generalized_entropy(-returns.round(decimals=5), 0).isfinite()


@pytest.mark.parametrize("crowding", [0, 0.8, 1])
def test_the_goals_crowd_as_asked(crowding):
    goals = mc.rl.Navigation(crowding).sample(20_000)
    assert goals.abs().max() <= 0.5
    in_corner = (goals >= 0.25).all(1).float().mean()
    assert in_corner == pytest.approx(crowding + (1 - crowding) / 16, abs=0.01)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("settings", [{}, {"goal": (0.2, -0.1)}, {"crowding": 0.8}])
def test_gymnasiums_checker_passes(settings):
    environment = gymnasium.make("metacourse/Navigation-v0", **settings)
    check_env(environment.unwrapped)
    assert environment.reset(seed=0)[0].tolist() == [0, 0]


def test_the_environment_by_hand():
    environment = gymnasium.make("metacourse/Navigation-v0", goal=(0.205, 0.05))
    environment.reset()
    position, reward, ended, *_ = environment.step(np.array([7, -0.5]))
    assert position == pytest.approx([0.1, -0.05])
    assert (reward, ended) == (pytest.approx(-0.145), False)
    assert environment.step(np.array([1, 1]))[1:3] == (pytest.approx(-0.005, abs=1e-6), True)


def test_the_environment_replays_the_batch():
    goals, environment = GOALS[:12] / 8, gymnasium.make("metacourse/Navigation-v0")
    batch = mc.rl.roll_out(steady(-1.5), NAVIGATION, goals, 1)
    assert 0 < batch.running[:, 0, -1].sum() < len(goals)  # both kinds of ending
    for goal, *fields in zip(goals, *(field[:, 0].numpy() for field in batch), strict=True):
        position, over = environment.reset(options={"goal": goal})[0], False
        for seen, action, reward, running in zip(*fields, strict=True):
            assert running == (not over)
            assert position == pytest.approx(seen, abs=1e-5)
            if running:
                position, earned, ended, cut, _ = environment.step(action)
                assert earned == pytest.approx(reward, abs=1e-5)
                over = ended or cut
        assert over


def test_each_reset_draws_a_goal_unless_one_is_fixed():
    free, fixed = mc.rl.NavigationEnv(), mc.rl.NavigationEnv(goal=[0.5, 0])
    goals = [free.reset(seed=seed)[1]["goal"].tolist() for seed in (0, None, 0)]
    assert goals[0] == goals[2] != goals[1]
    assert fixed.reset(options={"goal": [0, 1]})[1]["goal"].tolist() == [0, 1]
    assert fixed.reset()[1]["goal"].tolist() == [0.5, 0]
    for options, message in (({"goal": [1]}, "two finite"), ({"Goal": [0, 0]}, "only option")):
        with pytest.raises(ValueError, match=message):
            free.reset(options=options)
