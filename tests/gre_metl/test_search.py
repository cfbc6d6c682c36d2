import inspect
import math
from functools import partial

import numpy as np
import pytest
import torch
from torch import nn

import metacourse as mc
from metacourse.gre_metl import run, search
from metacourse.gre_metl.workshop import Workshop
from tests.references import blobs, needs_gpu

INTENTS, RAVINES = mc.tasks.generated_intents(), mc.tasks.ravines(split=100)
ANIMALS = mc.tasks.animals(source="generated")
SMALL = {"epochs": 2, "batches": 2, "progress": False, "device": "cpu"}
DESCENT = {"optimizer": "sgd", "batches": 1, "inner_steps": 1, "progress": False}
CASES = {
    "network": (mc.ranking.Ranker, INTENTS),
    "trees": (mc.ranking.LambdaMART, INTENTS),
    "recurrent": (mc.ranking.HypRank, INTENTS),
    "classifier": (mc.models.MLP, ANIMALS),
    "attributes": (mc.models.DualEncoder, mc.tasks.animals(source="generated", view="both")),
}


def small(case="network", trials=5, **options):
    build, tasks = CASES[case]
    return search(build, *tasks[:2], trials=trials, **SMALL | options)


def same(one, other):
    torch.testing.assert_close(one.state_dict(), other.state_dict(), atol=0, rtol=0)
    assert (one.inner_lr, getattr(one, "scales", 0)) == (
        other.inner_lr,
        getattr(other, "scales", 0),
    )


@pytest.mark.parametrize("case", CASES)
def test_the_winner_saves_loads_replays_and_adapts_to_a_new_domain(case, tmp_path):
    result, test = small(case, 3), CASES[case][1].test
    assert result.best.reward == max(trial.reward for trial in result.trials)
    same(result.replay(result.best)[result.best.best_epoch], result.learner)
    mc.save(result.learner, tmp_path / "model")
    same(loaded := mc.load(tmp_path / "model", device="cpu"), result.learner)
    assert loaded.provenance["choices"] == result.best.choices
    x, y, *_ = test.sample(1).task(0)
    before, after = loaded.initial_predictor(x)(x), loaded.adapt(x, y)(x)
    assert loaded.loss(after, y) < loaded.loss(before, y)
    assert mc.evaluate(loaded, test, 8).mean > 0.25


@pytest.mark.parametrize("case", ["network", "trees"])
def test_an_interrupted_or_extended_search_ends_as_an_unbroken_one(case, tmp_path, monkeypatch):
    whole, path, epoch = small(case, 7), tmp_path / "search", Workshop.epoch

    def interrupt(*arguments):
        if arguments[-2:] == (5, 1):  # the controller has already learned from this trial
            raise KeyboardInterrupt
        epoch(*arguments)

    small(case, 4, checkpoint=path)
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(Workshop, "epoch", interrupt)
        small(case, 7, checkpoint=path)
    resumed = small(case, 7, checkpoint=path)
    assert resumed.trials == whole.trials
    same(resumed.learner, whole.learner)
    same(mc.load(path, device="cpu"), whole.learner)
    stored = path.read_bytes()
    for change in {"seed": 1}, {"space": {"lr": [0.5]}}, {"trials": 2}:
        with pytest.raises(mc.CheckpointError, match="Cannot resume"):
            small(case, **{"trials": 7} | change, checkpoint=path)
    assert path.read_bytes() == stored


@needs_gpu
@pytest.mark.parametrize("case", CASES)
def test_a_gpu_scores_the_first_trial_as_a_cpu_does(case):
    here, there = (small(case, 2, device=device) for device in ("cpu", "cuda"))
    assert there.trials[0].scores == pytest.approx(here.trials[0].scores, abs=0.02)
    assert mc.evaluate(there.learner, CASES[case][1].test, 8).mean > 0.25


@needs_gpu
def test_a_search_begun_on_a_gpu_goes_on_without_it(tmp_path):
    model = mc.models.MLP(32, 5)
    model.spare = nn.ParameterList([torch.ones(2)])
    options = SMALL | {"checkpoint": tmp_path / "search"}
    begun = search(model, *ANIMALS[:2], trials=1, **options | {"device": "cuda"})
    ended = search(model, *ANIMALS[:2], trials=2, **options)
    assert len(ended.trials) == 2 and ended.trials[0] == begun.trials[0]


@pytest.mark.parametrize(
    ("build", "change"),
    [
        (mc.ranking.LambdaMART, {"l2": 50}),
        (mc.models.DualEncoder, {"stop_gradient": False}),
        (mc.ranking.Ranker, {}),
    ],
)
def test_a_checkpoint_is_not_resumed_for_another_model_or_loss(build, change, tmp_path):
    def attempt(arguments, sign):
        loss = None if change else lambda *pair: sign * mc.ranking.pair_loss(*pair)
        search(
            partial(build, **arguments),
            *INTENTS[:2],
            trials=1,
            **SMALL,
            loss=loss,
            checkpoint=tmp_path / "a",
        )

    attempt(dict.fromkeys(change, 1), 1)
    with pytest.raises(mc.CheckpointError, match="Cannot resume"):
        attempt(change, -1)


def test_a_frozen_head_is_replaced_and_one_of_another_size_is_named():
    model = mc.models.MLP(32, 5)
    model.head.requires_grad_(False)
    assert (
        mc.evaluate(search(model, *ANIMALS[:2], trials=1, **SMALL).learner, ANIMALS.test, 8).mean
        > 0.3
    )
    with pytest.raises(ValueError, match="head has 7 outputs"):
        search(mc.models.MLP(32, 7), *ANIMALS[:2])


def test_there_is_no_place_for_test_data():
    assert not any("test" in name for name in inspect.signature(search).parameters)
    with pytest.raises(ValueError, match="Unknown setting of a search: 'test'"):
        small(test=INTENTS.test)


def test_any_module_is_searched_and_left_as_it_was(tmp_path):
    def own():
        layers = (
            nn.Linear(6, 4).requires_grad_(False),
            nn.BatchNorm1d(4),
            nn.Dropout(),
            nn.ReLU(True),
        )
        return nn.Sequential(*layers, nn.Linear(4, 3))

    model, state = own(), torch.get_rng_state()
    before, tasks = {k: x.clone() for k, x in model.state_dict().items()}, blobs()
    first = search(model, tasks, tasks, trials=2, **SMALL, checkpoint=tmp_path / "own")
    assert torch.equal(torch.get_rng_state(), state)
    torch.testing.assert_close(model.state_dict(), before)
    assert list(first.best.scales[0]) == ["1", "4"]
    assert torch.equal(first.learner.model[0].weight, model[0].weight)
    assert not first.learner.model[4].weight.any() and first.learner.inner_steps == 10
    same(search(model, tasks, tasks, trials=2, **SMALL).learner, first.learner)
    same(mc.load(tmp_path / "own", own(), device="cpu"), first.learner)


def test_the_declared_space_reaches_the_model_and_the_rates():
    def build(inputs, act):
        return nn.Sequential(nn.Linear(inputs, 3), act(), nn.Linear(3, 1), nn.Flatten(-2))

    space = {"act": [nn.Tanh, nn.ReLU], "lr": [0.02], "decay": np.array([0.5])}
    result = search(build, *INTENTS[:2], space, 6, **SMALL)
    assert {trial.choices["act"] for trial in result.trials} == {nn.Tanh, nn.ReLU}
    for epoch, learner in enumerate(result.replay(trial := result.trials[-1])):
        assert type(learner.model[1]) is trial.choices["act"]
        assert learner.inner_lr == 0.02 * 0.5**epoch
        assert learner.scales[::2] == list(trial.scales[epoch].values())
    fixed = search(partial(mc.ranking.Ranker, depth=0), *INTENTS[:2], trials=1, **SMALL)
    assert list(fixed.space) == ["lr", "decay", "width"]


@pytest.mark.parametrize("static", [True, False])
def test_static_batches_are_the_same_in_every_epoch_and_trial(static):
    seen = []

    def loss(scores, grades):
        seen.extend([grades.numpy().tobytes()] * (len(grades) == 25))
        return mc.ranking.pair_loss(scores, grades)

    small(trials=2, static=static, loss=loss)
    assert (len(seen), len(set(seen))) == (8, 2 if static else 8)


def test_the_controls_restrict_the_scales():
    def schedules(**options):
        trials = small(strategy="random", epochs=4, **options).trials
        return [np.array([[*each.values()] for each in trial.scales]) for trial in trials]

    for options, axis in ({"constant": True}, 0), ({"shared": True}, 1):
        found = schedules(**options)
        assert not any(np.ptp(each, axis).any() for each in found)
        assert any(np.ptp(each, 1 - axis).any() for each in found)


def test_the_controller_learns_the_known_scales_and_random_search_does_not():
    def late_score(strategy):
        space, options = {"lr": [0.2], "decay": [1]}, DESCENT | {"strategy": strategy, "epochs": 3}
        result = search(mc.models.Additive, *RAVINES[:2], space, 60, **options)
        return np.median([trial.score for trial in result.trials[-15:]])

    assert late_score("controller") > late_score("random") + 0.3


def test_terminal_updates_are_one_a_trial_and_cover_every_action(monkeypatch):
    calls = []
    monkeypatch.setattr(run.Agent, "reward", lambda _, *arguments: calls.append(arguments))
    trials = small(updates="terminal", epochs=4, space={"depth": [1]}).trials
    assert [call[::2] for call in calls] == [(trial.reward, 0) for trial in trials]
    assert [call[3] for call in calls] == [3 + 2 * 4] * 5


def test_a_penalty_for_size_picks_a_smaller_model_and_the_front_is_undominated():
    result = small(trials=10, size_penalty=100, strategy="random")
    assert result.best is result.front[0]
    assert result.best.size == sum(w.numel() for w in result.learner.parameters())
    for trial in result.trials:
        assert trial.reward == pytest.approx(trial.score - 100 * math.log10(trial.size))
        rivals = [t for t in result.trials if t.size <= trial.size and t.score > trial.score]
        assert not (rivals and trial in result.front)
    assert result.front[-1].score == result.table()["score"].max()


def test_an_error_is_lowered_and_a_diverged_trial_loses():
    tasks, options = mc.tasks.sinusoids(), SMALL | {"optimizer": "sgd", "scales": [1]}
    result = search(mc.models.MLP, *tasks[:2], {"lr": [1e-3, 1e9]}, 6, **options)
    scores = result.table()["score"]
    assert scores.isna().any() and result.best.score == scores.min()
    with pytest.raises(FloatingPointError, match="Every trial"):
        search(mc.models.MLP, *tasks[:2], {"lr": [1e9]}, 2, **options)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"space": {"widht": [8]}}, "cannot be built.*widht"),
        ({"space": {"width": 8}}, r"as in \[8\]"),
        ({"space": {"width": []}}, "1 to 100"),
        ({"space": {"lr": [-1]}}, "lr must be"),
        ({"scales": [0, 1]}, "positive"),
        ({"scales": 1}, r"as in \[1\]"),
        ({"explore": 2}, "0 to 1"),
        ({"epoch": 2}, "Did you mean 'epochs'"),
        ({"strategy": "grid"}, "'controller' or"),
        ({"case": "trees", "transform": torch.log}, "for networks"),
    ],
)
def test_bad_settings_are_named(options, message):
    with pytest.raises(ValueError, match=message):
        small(**options)
