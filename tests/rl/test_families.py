import copy
import math
from types import SimpleNamespace

import numpy as np
import pytest
import torch

import metacourse as mc
from tests.rl.examples import SHORT, Bandit, tiny_policy, train


def bandit_policy(**settings):
    return tiny_policy(observations=1, actions=1, **settings)


def changed(**members):
    return type("Mine", (Bandit,), members)()


def test_a_policy_learns_to_adapt_in_a_family_of_ones_own():
    policy, family = bandit_policy(), Bandit()
    before = mc.rl.evaluate(policy, family, 1)
    train(policy, family, 40, tasks_per_step=20, rollouts=20)
    after = mc.rl.evaluate(policy, family, 1)
    assert before[1].mean < -0.8
    assert after[1].mean > -0.25  # without adapting, −1/3 is the best there is


def test_hidden_state_noise_and_changes_in_place_are_safe():
    class Drift(Bandit):
        horizon = 3

        def start(self, tasks):
            return torch.cat([torch.zeros_like(tasks), torch.rand_like(tasks)], -1)

        def observe(self, states):
            return states[..., :1]

        def step(self, tasks, states, actions):
            states[..., 0] += 1
            actions.zero_()
            return states, states[..., 1], states[..., 0] > 9

    policy, state = bandit_policy(), torch.get_rng_state()
    first, again, other = (mc.rl.roll_out(policy, Drift(), [[0.0]], 2, seed) for seed in (0, 0, 1))
    assert first.observations[0, 0, :, 0].tolist() == [0, 1, 2]
    assert first.actions.all()
    assert torch.equal(first.rewards, again.rewards)
    assert not torch.equal(first.rewards, other.rewards)
    assert torch.equal(torch.get_rng_state(), state)


def test_nothing_after_a_rollouts_end_counts():
    def step(self, tasks, states, actions):
        rewards = (1 - states[..., 0]) / (1 - states[..., 0]) * actions[..., 0]  # NaN from step 2
        return states / (1 - states) + 1, rewards, states[..., 0] == 0

    family, policy = changed(horizon=5, step=step), bandit_policy()
    batch = mc.rl.roll_out(policy, family, [[0.0]], 3)
    assert batch.running[0, 0].tolist() == [1, 0, 0, 0, 0]
    assert batch.returns.item() == pytest.approx(batch.actions[:, :, 0].mean().item())
    assert np.isfinite(train(policy, family).metric).all()


@pytest.mark.parametrize(
    ("members", "message"),
    [
        ({"draw": lambda _, count: torch.rand(count)}, r"Mine.draw\(\d+\) must give"),
        ({"draw": lambda _, count: np.ones((count, 1))}, "must give a tensor"),
        ({"start": lambda _, tasks: tasks[0]}, "must give observations of shape"),
        ({"step": lambda _, t, s, a: (s, a[..., 0])}, "three tensors"),
        ({"step": lambda _, t, s, a: (s, a, a[..., 0] > 0)}, "must give rewards of shape"),
        ({"step": lambda _, t, s, a: (s, a[..., 0], False)}, "ends of shape .* not a bool"),
        ({"step": lambda _, t, s, a: (s, a[..., 0], a[..., 0])}, "True and False"),
        ({"horizon": None}, "Mine.horizon must be a positive integer"),
        ({"horizon": 10**9}, "at most 100,000,000 steps"),
        ({"actions": 3}, r"needs GaussianPolicy\(observations=1, actions=3\)"),
    ],
)
def test_a_mistake_in_a_family_is_named(members, message):
    with pytest.raises(ValueError, match=message):
        train(bandit_policy(), changed(**members))


def test_slips_in_the_arguments_are_named():
    with pytest.raises(TypeError, match=r"mc.rl.Navigation\(\)"):
        mc.rl.evaluate(tiny_policy(), mc.rl.Navigation)
    with pytest.raises(TypeError, match="GaussianPolicy, not MLP"):
        train(mc.models.MLP(2, 2))
    with pytest.raises(TypeError, match="mc.rl.meta_train"):
        mc.meta_train(tiny_policy(), SHORT)
    with pytest.raises(TypeError, match="scored by its return"):
        train(bandit_policy(), changed(metric=mc.tasks.sinusoids().test.metric))
    with pytest.raises(ValueError, match="task_inputs=2"):
        train(tiny_policy(task_inputs=1))
    with pytest.raises(ValueError, match="count × numbers"):
        mc.rl.adapt(tiny_policy(), SHORT, [0.1, 0.2])


def test_a_family_is_known_by_all_its_data():
    def described(wind):
        family = Bandit()
        family._wind = wind
        return family.describe()

    for one, two in [
        (1, 2),
        ([1], [2]),
        (np.zeros(99), np.arange(99)),
        torch.eye(2),
        ({(0, 0): 1}, {(0, 0): 2}),
        (SimpleNamespace(speed=1), SimpleNamespace(speed=2)),
        (torch.nn.Linear(1, 1), torch.nn.Linear(1, 1)),
        (math.sin, math.cos),
    ]:
        assert described(one) == described(copy.deepcopy(one)) != described(two)
    assert changed(horizon=1).describe() != changed(horizon=2).describe()


@pytest.mark.filterwarnings("ignore::metacourse.rl.FleeingWarning")
@pytest.mark.parametrize("dtype", [torch.float32, torch.float64])
def test_a_small_pool_of_numbered_tasks_with_tables_and_scratch_state(dtype, tmp_path):
    class Pool(Bandit):
        targets = torch.linspace(-1, 1, 5)[:, None]

        def __init__(self):
            self.gear = torch.nn.Linear(1, 1)

        def draw(self, count):
            return torch.randperm(5)[:count, None]

        def start(self, tasks):
            self.wanted = self.targets[tasks[..., 0]]
            return torch.zeros_like(self.wanted)

        def step(self, tasks, states, actions):
            return super().step(self.wanted, states, self.gear(actions))

    family, policy = Pool(), bandit_policy().to(dtype)
    before = family.describe()
    first, again = (train(policy, family, 20, checkpoint=tmp_path / "run") for _ in range(2))
    assert family.describe() == before
    assert first.metric == again.metric
    assert any(first.kl)


def test_rewards_that_ignore_the_actions_are_warned_of():
    family = changed(step=lambda _, t, s, a: (s, -t[..., 0].abs(), t[..., 0] < 9))
    with pytest.warns(UserWarning, match="refused every step"):
        train(bandit_policy(), family, 5)
