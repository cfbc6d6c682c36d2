import numpy as np
import pytest

import metacourse as mc
from metacourse.studies.definition import read_study
from tests.studies.examples import TINY, TINY_TOML


@pytest.mark.parametrize(
    "saved",
    [TINY_TOML, TINY_TOML.replace("\n", "\r\n\r\n"), "\ufeff# A title\n" + TINY_TOML.strip()],
)
def test_a_file_says_the_same_as_a_dictionary(saved, tmp_path):
    (tmp_path / "study.TOML").write_bytes(saved.encode())
    assert read_study(tmp_path / "study.TOML") == read_study(TINY)


def test_arrays_count_as_lists():
    tuning = {"inner_lr": np.array([0.1, 0.01]), "weight": (np.float64(0.1), 1)}
    assert read_study(TINY | {"tuning": tuning}) == read_study(TINY)


def test_a_grid_gives_each_method_every_cell_and_a_method_has_the_last_word():
    grid = {"data": {"shots": [1, 5]}, "regularizer": ["gini", "theil"]}
    study = read_study(TINY | {"grid": grid, "methods": {"a": {"regularizer": "none"}, "b": {}}})
    found = [
        (arm.settings["data.shots"], arm.settings.get("regularizer.name")) for arm in study.arms
    ]
    assert found == [(n, name) for n in (1, 5) for name in (None, "gini", None, "theil")]
    assert [arm.weights for arm in study.arms[:2]] == [[], [0.1, 1]]


def test_a_grid_of_tables_changes_their_keys_together():
    grid = {"data": [{"shots": 1, "queries": 2}, {"shots": 5, "queries": 6}]}
    cells = [arm.cell for arm in read_study(TINY | {"grid": grid, "methods": {"a": {}}}).arms]
    assert cells == [{"data.shots": 1, "data.queries": 2}, {"data.shots": 5, "data.queries": 6}]


def test_a_method_alone_keeps_the_tries_of_the_whole_study():
    study = read_study(TINY | {"methods": {"plain": {}, "gini": {"regularizer": "gini"}}})
    alone = study.only(["plain"])
    assert (alone.arms, alone.tries) == (study.arms[:1], 3)
    for wrong, message in [
        (["plane"], "Did you mean 'plain'"),
        ("plain", "a list"),
        ([], "a list"),
    ]:
        with pytest.raises(ValueError, match=message):
            study.only(wrong)


def test_a_method_may_fix_what_others_tune():
    methods = {"a": {"learner": {"inner_lr": 0.3}}, "b": {"tuning": {"inner_lr": []}}, "c": {}}
    arms = read_study(TINY | {"methods": methods}).arms
    assert [arm.inner_lrs for arm in arms] == [[], [], [0.01, 0.1]]


def method(**tables):
    return {"methods": {"MAML": {}, "other": tables}}


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"seed": 3}, "'seed'. Did you mean 'seeds'"),
        ({"training": {"step": 3}}, r"\[training\]: 'step'. Did you mean 'steps'"),
        ({"tuning": {"inner_rl": [1]}}, "'inner_rl'. Did you mean 'inner_lr'"),
        ({"grid": {"dat": {"shots": [1]}}}, "'dat'. Did you mean 'data'"),
        ({"grid": {"data": {"shots": 1}}}, "grid.data.shots must be a list"),
        ({"grid": {"data": [{"shots": 1}, {"queries": 2}]}}, "must have the same keys"),
        ({"data": {"name": "sinusoids", "shot": 3}}, "'shot'. Did you mean 'shots'"),
        ({"data": "Sinusoids"}, "'Sinusoids'. Did you mean 'sinusoids'"),
        ({"data": "os.system"}, "Unknown data.name"),
        ({"model": {}}, "needs a model.name"),
        ({"methods": {}}, "at least one method"),
        ({"name": "../elsewhere"}, "fit to name a file"),
        ({"seeds": 10**9}, "the limit is 100,000"),
        ({"tuning": {"inner_lr": [0.1, "0.2"]}}, "must list numbers"),
        ({"learner": {"inner_lr": 0.1}}, "both learner.inner_lr and tuning.inner_lr"),
        (method(regulariser="theil"), "'regulariser'. Did you mean 'regularizer'"),
        (method(regularizer="thiel"), "'other'.*'thiel'. Did you mean 'theil'"),
        (method(regularizer={"name": "gini", "wieght": 1}), "Did you mean 'weight'"),
        (method(regularizer="generalized_entropy"), "missing a required argument: 'order'"),
        (method(regularizer={"name": "atkinson", "aversion": -1}), "aversion must be"),
        (method(regularizer={"name": "none", "wieght": 1}), "wieght"),
        (method(regularizer="Entropy"), "these tasks are regression"),
        (method(regularizer=mc.inequality.theil), "pass it as own="),
        (method(learner={"first_order": "false"}), "must be true or false"),
        (method(model={"zero_haed": True}), "Did you mean 'zero_head'"),
        (method(model="built"), "'built' is a MLP object"),
        (method(data={"shots": 3}), "cannot be paired"),
        (method(regularizer="gini", training={"tasks_per_step": 1}), "at least 2"),
    ],
)
def test_a_mistake_is_named_before_anything_runs(change, message, tmp_path):
    with pytest.raises(ValueError, match=message):
        mc.studies.run(TINY | change, tmp_path / "results", own={"built": mc.models.MLP()})
    assert not (tmp_path / "results").exists()


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"seeds = 5\nseeds 5", "line 2"),
        ("seeds = 5".encode("utf-16"), "UTF-8"),
        (b"#" * 2**21, "MB"),
    ],
    ids=["syntax", "encoding", "size"],
)
def test_an_unreadable_file_is_named(content, message, tmp_path):
    (tmp_path / "mine.toml").write_bytes(content)
    with pytest.raises(ValueError, match=f"mine.toml.*{message}"):
        read_study(tmp_path / "mine.toml")
