import signal

import pytest
import torch
from matplotlib.figure import Figure

import metacourse as mc
from metacourse.rl.run import Run
from tests.references import needs_gpu
from tests.rl.examples import SHORT, Bandit, acting, tiny_policy, train

THEIL = mc.Inequality(mc.inequality.theil)


def test_meta_training_learns_to_adapt_within_the_limit():
    policy, family = tiny_policy(hidden=(16, 16)), mc.rl.Navigation(horizon=30)
    untrained = mc.rl.evaluate(policy, family, 1, rollouts=10)
    history = train(policy, family, 30, tasks_per_step=10, rollouts=10)
    trained = mc.rl.evaluate(policy, family, 1, rollouts=10)
    assert trained[1].mean > 0.65 * trained[0].mean
    gain = trained[1] - untrained[1]
    assert gain.mean > 2 * gain.half_width
    assert 0.005 < sum(history.kl) / 30 < max(history.kl) <= 0.01


def test_an_update_is_a_policy_gradient_step_and_later_ones_are_halved():
    policy, goals = tiny_policy(inner_lr=0.4).double(), SHORT.sample(2)
    stages = mc.rl.adapt(policy, SHORT, goals, 2, rollouts=5)
    assert torch.equal(stages[0].weights[1], policy.weights())
    for rate, (weights, batch), later in zip([0.4, 0.2], stages, stages[1:], strict=False):
        theta, running = weights[1].clone().requires_grad_(), batch.running[1].bool()
        log_p = acting(policy, theta, batch.observations[1]).log_prob(batch.actions[1]).sum(-1)
        (slope,) = torch.autograd.grad((log_p * mc.rl.advantages(batch)[1])[running].mean(), theta)
        torch.testing.assert_close(later.weights[1], theta + rate * slope)


@pytest.mark.parametrize("context", [torch.enable_grad, torch.no_grad, torch.inference_mode])
def test_evaluation_is_paired_repeatable_and_changes_nothing(context):
    policy = tiny_policy()
    before, state = policy.weights(), torch.get_rng_state()
    with context():
        scores = mc.rl.evaluate(policy, SHORT, adaptation_steps=3, tasks=45)
    assert [len(score.values) for score in scores] == [45] * 4
    assert not (scores[2] - mc.rl.evaluate(policy, SHORT, 2, 45)[2]).values.any()
    assert torch.equal(policy.weights(), before)
    assert torch.equal(torch.get_rng_state(), state)
    assert "45 tasks; 2D navigation, uniform goals, test; 40 rollouts" in repr(scores[1])
    assert "after 3 updates minus after 1 update)" in repr(scores[3] - scores[1])
    with pytest.raises(ValueError, match="same episodes"):
        scores[0] - mc.rl.evaluate(policy, SHORT, 0, 45, split="validation")[0]


def test_training_validation_and_test_never_share_a_task():
    drawn = []

    class Noting(Bandit):
        def start(self, tasks):
            drawn.append(frozenset(tasks.flatten().tolist()))
            return super().start(tasks)

    policy = tiny_policy(observations=1, actions=1)
    train(policy, Noting(), 3, validation=Noting())
    for split in ("train", "test"):
        mc.rl.evaluate(policy, Noting(), split=split)
    assert len(frozenset().union(*drawn)) == 3 * 3 + 3 * 40


@pytest.mark.parametrize("stored", [False, True])
def test_an_interrupted_run_ends_where_an_unbroken_one_does(stored, tmp_path, monkeypatch):
    options = {"regularizer": THEIL, "validation": SHORT, "validation_tasks": 3, "device": "cpu"}
    options |= {"rollouts": 40}  # enough for a subsample
    whole, policy, sample = tiny_policy(), tiny_policy(), Run.sample
    expected = train(whole, **options)
    options["checkpoint"] = tmp_path / "run" if stored else None

    def press_stop(run):
        if run.step == 1:
            signal.raise_signal(signal.SIGINT)
        return sample(run)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(Run, "sample", press_stop)
        train(policy, **options)
    assert policy.provenance["steps_taken"] == 2
    policy = tiny_policy(seed=9) if stored else policy
    assert vars(train(policy, **options)) == vars(expected)
    assert torch.equal(policy.weights(), whole.weights())


def test_a_checkpoint_of_other_settings_is_refused(tmp_path):
    train(tiny_policy(), checkpoint=tmp_path / "run")
    for name, policy, options in [
        ("rollouts", tiny_policy(), {"rollouts": 5}),
        ("inner_lr", tiny_policy(inner_lr=0.2), {}),
        ("tasks", tiny_policy(), {"family": mc.rl.Navigation(0.5, 6)}),
    ]:
        with pytest.raises(mc.CheckpointError, match=name):
            train(policy, checkpoint=tmp_path / "run", **options)


def test_a_saved_policy_adapts_as_before(tmp_path):
    policy = tiny_policy(inner_lr=0.3, later_lr=0.01, discount=0.5, task_inputs=2)
    train(policy)
    mc.save(policy, tmp_path / "policy")
    loaded = mc.load(tmp_path / "policy")
    assert loaded.provenance == policy.provenance
    assert loaded.provenance["data"] == "2D navigation, uniform goals"
    assert mc.rl.evaluate(loaded, SHORT)[3].mean == mc.rl.evaluate(policy, SHORT)[3].mean


def test_rewards_that_turn_nan_stop_the_run_and_keep_the_weights():
    class Broken(Bandit):
        def step(self, tasks, states, actions):
            return states, actions[..., 0].log(), actions[..., 0] > 0

    policy = tiny_policy(observations=1, actions=1)
    before = policy.weights()
    with pytest.raises(FloatingPointError, match="at step 1"):
        train(policy, Broken())
    assert torch.equal(policy.weights().cpu(), before)
    with pytest.raises(FloatingPointError, match="after 0 updates"):
        mc.rl.evaluate(policy, Broken())


@pytest.mark.filterwarnings("error")
def test_only_a_policy_that_flees_is_warned_of():
    family, policy = mc.rl.Navigation(horizon=20), tiny_policy()
    train(policy, family, 20, tasks_per_step=8, rollouts=8)
    policy.layers[-1].bias.data.fill_(3)
    with pytest.warns(mc.rl.FleeingWarning, match="random actions"):
        train(policy, family, 20, max_kl=0)


def test_the_history_draws_the_return_before_and_after_adapting():
    history = train(tiny_policy(), regularizer=THEIL)
    after, before = history.plot(Figure().subplots()).lines
    assert list(after.get_ydata()) == history.metric
    assert list(before.get_ydata()) == history.initial_return
    assert history.initial_loss == pytest.approx([-value for value in history.initial_return])


@pytest.mark.parametrize(
    "setting",
    [{"rollouts": 1}, {"fisher_share": 0}, {"fisher_share": 2}, {"max_kl": -1}, {"steps": 0}],
)
def test_a_bad_setting_is_named(setting):
    with pytest.raises(ValueError, match=next(iter(setting))):
        train(tiny_policy(), **setting)


@needs_gpu
def test_a_gpu_takes_the_steps_that_a_cpu_takes():
    policies = {device: tiny_policy().double() for device in ("cpu", "cuda")}
    for device, policy in policies.items():
        train(policy, steps=2, rollouts=40, regularizer=THEIL, device=device)
    here, there = policies.values()
    torch.testing.assert_close(there.weights().cpu(), here.weights(), atol=1e-4, rtol=0)
    on_cpu, on_gpu = (mc.rl.evaluate(policy, SHORT)[3] for policy in policies.values())
    assert abs((on_gpu - on_cpu).mean) < 0.01
