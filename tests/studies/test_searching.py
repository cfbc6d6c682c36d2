import numpy as np
import pytest

import metacourse as mc
from metacourse.datasets.generated import make_rows
from metacourse.studies.definition import read_study

ROWS = make_rows(90, 4, 3)
DOMAINS = ROWS.query_ids % 3
OPTIONS = {"workers": 1, "device": "cpu", "progress": False}
STUDY = {
    "seeds": 2,
    "resplit": True,
    "episodes": 4,
    "data": "own",
    "model": "Ranker",
    "learner": {"name": "search", "trials": 3, "epochs": 2, "batches": 1},
    "methods": {
        "network": {},
        "trees": {"model": "LambdaMART"},
        "MAML": {
            "learner": {"name": "MAML", "loss": "pair_loss"},
            "training": {"steps": 2, "tasks_per_step": 2},
            "tuning": {"inner_lr": [0.1, 1]},
        },
    },
}


def own(split, corrupt=False):
    def tasks(grades):
        return mc.tasks.ranking(
            ROWS.features, grades, ROWS.query_ids, 3, 6, domains=DOMAINS, split=split
        )

    tested = np.isin(DOMAINS, [int(name) for name in tasks(ROWS.grades).test.domains])
    return tasks(np.where(tested & corrupt, 2 - ROWS.grades, ROWS.grades))


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    return mc.studies.run(STUDY, tmp_path_factory.mktemp("study"), own={"own": own}, **OPTIONS)


def test_corrupting_the_test_labels_changes_nothing_that_was_selected(results, tmp_path):
    study = STUDY | {"data": {"name": "own", "corrupt": True}}
    corrupted = mc.studies.run(study, tmp_path, own={"own": own}, **OPTIONS)
    for one, other in zip(results.records, corrupted.records, strict=True):
        assert one["settings"] | {"data.corrupt": True} == other["settings"]
        assert one["validation"]["mean"] == other["validation"]["mean"]
        assert "test" not in one or one["test"]["mean"] != other["test"]["mean"]
        if one["method"] != "MAML":
            assert one["search"]["weights"] == other["search"]["weights"]  # a hash of their bytes
            assert one["search"]["rewards"] == other["search"]["rewards"]


def test_a_run_is_the_search_of_its_seed_and_split(results):
    tasks, record = own(2), results.records[1]
    found = mc.gre_metl.search(
        mc.ranking.Ranker, *tasks[:2], trials=3, epochs=2, batches=1, seed=2, device="cpu"
    )
    assert record["test"]["mean"] == pytest.approx(mc.evaluate(found.learner, tasks.test, 4).mean)
    assert record["search"]["test_by_epoch"][found.best.best_epoch] == pytest.approx(
        record["test"]["mean"], abs=1e-4
    )
    assert "NDCG@1 (%)" in results.table() and "each with its own split" in results.footnote


def test_each_split_is_tuned_on_its_own_validation(results):
    runs = [run for run in results.records if run["method"] == "MAML"]
    found = [(run["settings"]["data.split"], run["stage"]) for run in runs]
    assert found == [(split, stage) for split in (1, 2) for stage in ("tuning", "tuning", "test")]
    with pytest.raises(ValueError, match="Remove one"):
        read_study(STUDY | {"data": {"name": "own", "split": 3}})
