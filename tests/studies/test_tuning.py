import math

import pytest

import metacourse as mc
from metacourse.studies.definition import read_study
from metacourse.studies.laboratory import Laboratory
from metacourse.studies.store import Store
from metacourse.studies.tuning import RATE, WEIGHT, stages
from tests.studies.examples import TINY

STUDY = read_study(TINY | {"tuning": {"inner_lr": [1, 4, 16], "weight": [0.1, 1, 10], "steps": 1}})
BASELINE, TAML = STUDY.arms


def play(arm, error, higher_is_better=False, stages=lambda arm: stages(arm, STUDY)):
    """Every request of the arm, when validation gives `error(α, λ)`, or None on diverging."""
    asking, asked, records = stages(arm), [], None
    while not asked or not asked[-1].test:
        requests = asking.send(records)
        asked += requests
        values = [error(each.settings[RATE], each.settings.get(WEIGHT)) for each in requests]
        records = [
            {"diverged": ""}
            if value is None
            else {"validation": {"mean": value}, "higher_is_better": higher_is_better}
            for value in values
        ]
    return asked


def choices(requests):
    return [(each.settings[RATE], each.settings.get(WEIGHT)) for each in requests]


@pytest.mark.parametrize("sign", [1, -1])
def test_the_rate_is_picked_first_then_the_weight_and_only_then_is_there_a_test(sign):
    asked = play(TAML, lambda rate, weight: sign * (abs(rate - 5) - weight), sign < 0)
    assert choices(asked) == [(1, 1), (4, 1), (16, 1), (4, 0.1), (4, 10), (4, 10), (4, 10)]
    budgets = [(each.seed, each.test, each.settings["training.steps"]) for each in asked]
    assert budgets == [(0, False, 1)] * 5 + [(1, True, 3), (2, True, 3)]


@pytest.mark.parametrize(("best", "finer"), [(8, [8, 11.3]), (64, [32, 64]), (0.5, [2, 0.5])])
def test_the_baseline_spends_as_many_tries_on_finer_rates(best, finer):
    asked = play(BASELINE, lambda rate, _: abs(math.log(rate / best)))
    assert [rate for rate, _ in choices(asked)] == [1, 4, 16, *finer, best, best]


def test_a_diverged_try_is_never_picked():
    assert choices(play(TAML, lambda rate, _: None if rate < 16 else 1e9))[-1] == (16, 1)


@pytest.mark.parametrize("name", ["MetaLSTM", "Mine", "made"])
def test_a_gates_rate_stays_below_one(name, tmp_path):
    class Mine(mc.MetaLSTM):
        pass

    own = {"Mine": Mine, "made": lambda model, **settings: mc.MetaLSTM(model, **settings)}
    change = {"learner": name, "tuning": {"inner_lr": [0.1, 0.6]}}
    longer = {"tuning": {"inner_lr": [0.1, 0.2, 0.3, 0.4, 0.5]}}
    study = read_study(TINY | {"methods": {"LSTM": change, "MAML": longer}})
    laboratory = Laboratory(study, own, Store(tmp_path), None)
    asked = play(study.arms[0], lambda rate, _: -rate, stages=laboratory.stages)
    assert 0.6 < choices(asked)[-1][0] < 1
