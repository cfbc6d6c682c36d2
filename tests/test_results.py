"""What ships in data/: the recorded results and the checkpoints that they describe."""

import json

import pytest
import torch

import metacourse as mc
from metacourse.results import read_results, recorded, summary, write_results
from metacourse.studies.definition import read_study, shipped_studies
from metacourse.studies.laboratory import Laboratory
from metacourse.studies.store import Store
from metacourse.studies.tuning import Request
from tests.stand_ins import STAND_INS
from tools.record import RECIPES

RECORDED = [name for name, path in shipped_studies().items() if path.parent.name == "studies"]
SHIPPED = ["omniglot-maml", "omniglot-entropy"]


class Replay:
    """A logbook that can only look runs up."""

    def __init__(self, name, folder):
        self.path, self.records, self.asked = folder / f"{name}.json", recorded(name), []

    def run(self, settings, ship_to=None):
        (record,) = (each for each in self.records if settings.made(each))
        self.asked.append(record)
        return record


@pytest.mark.parametrize("name", RECIPES)
def test_each_result_holds_exactly_the_runs_of_its_recipe(name, tmp_path):
    logbook = Replay(name, tmp_path)
    RECIPES[name](logbook)
    assert logbook.asked == logbook.records
    assert {record["validation"]["data"] for record in logbook.records} == {"Omniglot, validation"}


@pytest.mark.parametrize("name", RECORDED)
def test_each_study_holds_exactly_the_runs_that_its_file_asks_for(name, tmp_path):
    study, records = read_study(name), iter(recorded(name))
    laboratory = Laboratory(study, STAND_INS, Store(tmp_path), None)
    keys = {laboratory.key(Request(arm.settings, 1, True)) for arm in study.arms}
    assert len(keys) == len(study.arms)
    for arm in study.arms:
        asking, answers = laboratory.stages(arm), None
        with pytest.raises(StopIteration):
            while True:
                requests = asking.send(answers)
                answers = [next(records) for _ in requests]
                for request, record in zip(requests, answers, strict=True):
                    assert record["method"] == arm.method
                    assert {k: v for k, v in record["settings"].items() if "." in k} == request[0]
                    assert record["settings"]["seed"] == request.seed
                    assert ("test" in record) == request.test or "diverged" in record
    assert not list(records)


@pytest.mark.parametrize("name", SHIPPED)
def test_a_shipped_learner_scores_what_was_recorded(name):
    try:
        tasks = mc.tasks.omniglot()
    except mc.tasks.DataUnavailable:
        pytest.skip("needs the real Omniglot")
    test = recorded(name)[0]["test"]
    score = mc.evaluate(mc.pretrained(name), tasks.test, test["episodes"])
    assert score.mean == pytest.approx(test["mean"], abs=0.002)
    assert score.mean >= 0.94


def test_the_shipped_learners_were_trained_alike_and_answer_a_lone_query():
    maml, entropy = map(mc.pretrained, SHIPPED)
    assert maml.provenance == entropy.provenance | {"regularizer": None}
    assert entropy.provenance["regularizer"]["class"] == "Entropy"
    episode = mc.tasks.glyphs().test.sample(1).task(0)
    for learner in (maml, entropy):
        predict = learner.adapt(episode.support_x, episode.support_y)
        alone, together = predict(episode.query_x[:1]), predict(episode.query_x)
        torch.testing.assert_close(alone, together[:1], atol=1e-3, rtol=1e-3)


def test_the_shipped_policy_was_chosen_on_validation_and_scores_what_was_recorded():
    runs, policy = recorded("navigation-maml"), mc.pretrained("navigation-maml")
    (tested,) = (run for run in runs if "test" in run)
    assert tested is max(runs, key=lambda run: run["validation"]["by_update"]["mean"][1])
    assert tested["settings"] == policy.provenance
    returns = [score.mean for score in mc.rl.evaluate(policy, mc.rl.Navigation(), 3, 400)]
    assert returns == pytest.approx(tested["test"]["by_update"]["mean"], abs=0.15)
    assert returns[1] >= -11.7
    assert returns[3] >= -4.2


def test_the_controller_beats_random_search_where_the_scales_are_known():
    row = mc.studies.recorded("ravines").summary().set_index("method").loc["controller"]
    assert row["seeds"] == 10 and row["difference"] > row["difference_half_width"]


def test_the_attribute_model_needs_the_image():
    means = mc.studies.recorded("animals").summary().set_index("method")["mean"]
    assert means["the same, no image"] == pytest.approx(0.2, abs=0.002)
    assert means["GRE-METL + DEnc-ADec"] > 0.4


def test_the_upstream_order_scores_what_the_docs_say():
    class Upstream(mc.Learner):
        def adapt(self, support_x, support_y):
            return lambda query_x: query_x[..., :5].mean(-1)

    try:
        tests = [mc.tasks.intents(split=split).test for split in range(1, 6)]
    except mc.tasks.DataUnavailable:
        pytest.skip("needs CLINC150")
    mean = sum(mc.evaluate(Upstream(), tasks, 100).mean for tasks in tests) / 5
    assert mean == pytest.approx(0.795, abs=0.002)


def test_a_summary_names_the_budget_data_and_protocol():
    test = {"mean": 0.9512, "half_width": 0.004, "episodes": 2000, "data": "D", "protocol": "P"}
    assert summary({"test": test, "settings": {"steps": 5000, "tasks_per_step": 16}}) == (
        "95.1 ± 0.4% after 5,000 steps of 16 tasks (95% interval, 2,000 episodes; D; P)"
    )


def test_unknown_names_and_later_formats_are_refused(tmp_path):
    for lookup in (recorded, mc.pretrained):
        with pytest.raises(ValueError, match="Choose from.*omniglot-maml"):
            lookup("../omniglot")
    path = tmp_path / "results.json"
    write_results(path, [{"a": 1}])
    assert read_results(path) == [{"a": 1}]
    path.write_text(json.dumps({"format": 2}))
    with pytest.raises(ValueError, match="Upgrade"):
        read_results(path)
