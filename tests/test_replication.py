"""The studies at the papers' size, and the table that sets our results beside the papers'."""

from dataclasses import replace

import pytest
import torch

import metacourse as mc
from metacourse.replication import at_paper_size
from metacourse.studies.definition import read_study, section, shipped_studies
from metacourse.studies.laboratory import Laboratory
from metacourse.studies.store import Store
from metacourse.studies.tuning import stages
from tests.stand_ins import STAND_INS
from tools.replication import PAGE, page

PAPER_SIZE = [name for name, path in shipped_studies().items() if path.parent.name == "paper-size"]


def distinct_arms():
    """One for each learner on each model, and one for each regularizer."""
    found = {}
    for study in map(read_study, PAPER_SIZE):
        for arm in study.arms:
            learner = arm.settings.get("learner.name", "MAML")
            order = " first order" * arm.settings.get("learner.first_order", False)
            model = arm.settings.get("model.name", "a policy")
            found.setdefault(f"{learner}{order} on {model}", (study, arm))
            if regularizer := section(arm.settings, "regularizer"):
                found.setdefault(" ".join(map(str, regularizer.values())), (study, arm))
    return found


@pytest.mark.parametrize("name", PAPER_SIZE)
def test_each_study_builds_and_rehearses_every_method(name, tmp_path):
    study = read_study(name)
    first = [arm for arm in study.arms if 1 in arm.seeds]  # further splits have the same settings
    laboratory = Laboratory(replace(study, arms=first), STAND_INS, Store(tmp_path), None)
    assert len({laboratory.key(next(stages(arm, study))[0]) for arm in first}) == len(first) > 1


@pytest.mark.parametrize("name", distinct_arms())
def test_each_learner_and_model_takes_a_step_of_two_tasks(name, tmp_path):
    study, arm = distinct_arms()[name]
    if arm.settings.get("learner.name") == "search":
        short = {"trials": 1, "epochs": 1, "batches": 1, "tasks_per_batch": 2}
        short = {f"learner.{k}": v for k, v in (short | {"validation_episodes": 2}).items()}
    else:
        short = {"training.steps": 1, "training.tasks_per_step": 2}
    arm = replace(arm, settings=arm.settings | short, tuning_steps=None)
    study = replace(study, arms=[arm], episodes=2)
    laboratory = Laboratory(study, STAND_INS, Store(tmp_path), False)
    record = laboratory.conduct(next(stages(arm, study))[0], "key", "cpu")
    assert (record["settings"]["steps"], record["settings"]["tasks_per_step"]) == (1, 2)
    assert torch.tensor(record["validation"]["mean"]).isfinite()


def test_the_taml_papers_own_runs_have_its_budget_and_resolution():
    for cell in mc.papers.tables().query("paper == 'TAML' and run == 'own'").to_dict("records"):
        settings = at_paper_size(cell)[1].settings
        batch = {1: 32, 2: 16, 3: 5 if "LSTM" in cell["method"] else 4}[cell["table"]]
        assert (settings["training.steps"], settings["training.tasks_per_step"]) == (60000, batch)
        assert "data.size" not in settings
        assert (settings["model.name"] == "NoConv") == ("no convolutions" in cell["setting"])


def test_every_cell_has_a_result_or_a_cost():
    table, names = mc.replication.table(), list(mc.papers.tables())
    assert table[names].drop_duplicates(ignore_index=True).equals(mc.papers.tables())
    assert (table["ours"].notna() | (table["core_hours"] > 0)).all()


def test_a_result_stands_in_the_cell_of_its_own_episodes_and_metric():
    ours = mc.replication.table().set_index(["study", "setting", "method"]).sort_index()["ours"]

    def mean(study, method, pick, **cell):
        runs = [x for x in mc.results.recorded(study) if x["method"] == method and "test" in x]
        values = [pick(x) for x in runs if cell.items() <= x["settings"].items()]
        return pytest.approx([100 * sum(values) / len(values)])

    for shots in (1, 5):
        found = ours.loc[[("no-convolution", f"5-way {shots}-shot, no convolutions", "Theil")]]
        cell = {"data.shots": shots}
        assert [*found] == mean("no-convolution", "Theil", lambda x: x["test"]["mean"], **cell)
    found = ours.loc[[("mq2008", "NDCG@1", "LambdaMART")]]
    assert [*found] == mean("mq2008", "LambdaMART", lambda x: x["test_also"]["NDCG@1"])


def test_the_page_is_up_to_date():
    assert PAGE.read_text(encoding="utf-8") == page(), "Run `make record ARGS=replication`."
