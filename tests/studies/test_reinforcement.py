import numpy as np
import pytest
import torch

import metacourse as mc
from tests.rl.examples import Bandit
from tests.studies.examples import TINY

STUDY = {
    "seeds": 2,
    "episodes": 3,
    "adaptation_steps": 2,
    "data": {"name": "navigation", "crowding": 0.8, "horizon": 5},
    "learner": {"hidden": [4]},
    "training": {"steps": 2, "tasks_per_step": 3, "rollouts": 3},
    "tuning": {"inner_lr": [0.05, 0.2], "steps": 1},
    "methods": {
        "MAML": {},
        "Gini": {"regularizer": "gini"},
        "random": {"training": {"steps": 0}},
        "oracle": {"learner": {"task_inputs": 2, "inner_steps": 0, "inner_lr": 0}},
    },
}
OPTIONS = {"workers": 1, "device": "cpu", "progress": False}


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    return mc.studies.run(STUDY, tmp_path_factory.mktemp("study"), **OPTIONS)


@pytest.mark.parametrize("method", ["Gini", "random"])
def test_a_study_records_what_the_library_gives_by_hand(results, method):
    chosen = results.curves().query("method == @method")
    uniform, crowded, returns = mc.rl.Navigation(0, 5), mc.rl.Navigation(0.8, 5), []
    for seed in (1, 2):
        torch.manual_seed(seed)
        policy = mc.rl.GaussianPolicy(hidden=[4], inner_lr=chosen["inner_lr"].iloc[0])
        if method == "Gini":
            term = mc.Inequality(mc.inequality.gini, 0.1)
            mc.rl.meta_train(policy, crowded, 2, 3, 3, term, seed, device="cpu", progress=False)
        test = mc.rl.evaluate(policy, uniform, 2, 3)
        familiar = mc.rl.evaluate(policy, crowded, 2, 3, split="train")
        returns.append([[score.mean for score in scores] for scores in (test, familiar)])
    test, familiar = np.mean(returns, 0)
    assert list(chosen["updates"]) == [0, 1, 2]
    assert list(chosen["mean"]) == pytest.approx(test, rel=1e-3)
    at_home = results.curves(split="train").query("method == @method")
    assert list(at_home["mean"]) == pytest.approx(familiar, rel=1e-3)


def test_tuning_sees_whole_validation_curves_and_no_test(results):
    tries = [record for record in results.records if record["stage"] == "tuning"]
    assert not any("test" in record for record in tries)
    assert all(each["validation"]["protocol"].endswith("updates 1 to 2") for each in tries)
    budgets = {(record["method"], record["settings"]["steps"]) for record in tries}
    assert budgets == {("MAML", 1), ("Gini", 1), ("random", 0)}
    assert results.footnote.endswith("after 2 updates; 3 tasks; 2 steps of 3 tasks")
    assert list(results.summary()["mean"]) == list(results.curves().query("updates == 2")["mean"])


def test_a_family_and_a_policy_of_ones_own(tmp_path):
    def rigid(hidden):
        return mc.rl.GaussianPolicy(1, 1, hidden, inner_lr=0)

    study = STUDY | {"data": "Bandit", "tuning": {}, "methods": {"MAML": {}}, "episodes": 40}
    own = {"Bandit": Bandit(), "GaussianPolicy": rigid}
    results = mc.studies.run(study, tmp_path, own=own, **OPTIONS)
    assert np.ptp(results.curves()["mean"]) < 0.15  # so the workers built the same policy
    assert "Bandit, test" in results.footnote
    assert len(results.curves("worst_tenth")) == 3
    with pytest.raises(ValueError, match="no scores by update on the train split"):
        results.curves(split="train")


@pytest.mark.parametrize(
    ("study", "message"),
    [
        (STUDY | {"model": "MLP"}, "learner.hidden"),
        (STUDY | {"learner": "MAML"}, "needs a GaussianPolicy"),
        (STUDY | {"regularizer": "Entropy"}, "must be an index"),
        (STUDY | {"training": {"lr": 0.1}}, r"key in \[training\]"),
        (STUDY | {"learner": {"task_inputs": 3}}, "task_inputs=2"),
        (TINY | {"adaptation_steps": 2}, "for policies"),
    ],
)
def test_a_mistake_is_named_before_anything_runs(study, message, tmp_path):
    with pytest.raises(ValueError, match=message):
        mc.studies.run(study, tmp_path, **OPTIONS)
