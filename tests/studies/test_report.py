import numpy as np
import pytest
from scipy import stats

import metacourse as mc
from metacourse.results import write_results
from metacourse.studies import Results

BASE, OTHER = [0.60, 0.62, 0.65, 0.63, 0.70], [0.61, 0.65, 0.66, 0.66, 0.71]


def record(method, seed, mean, hidden=(4,)):
    score = {"mean": mean, "worst_tenth": 0.1, "episodes": 9, "data": "D", "protocol": "P"}
    return {
        "method": method,
        "cell": {"model.hidden": list(hidden)},
        "settings": {"seed": seed, "steps": 3, "tasks_per_step": 2},
        "stage": "test",
        "metric": "accuracy",
        "is_fraction": True,
        "seconds": 1,
    } | ({"diverged": "NaN"} if mean is None else {"test": score})


def records(method, means, **cell):
    return [record(method, seed, mean, **cell) for seed, mean in enumerate(means)]


def test_differences_are_paired_by_seed_within_each_cell():
    wide = records("a", OTHER, hidden=[8]) + records("b", BASE, hidden=[8])
    summary = Results("T", records("a", BASE) + records("b", OTHER)[::-1] + wide).summary()
    assert summary.loc[0, ["mean", "half_width"]].tolist() == pytest.approx([0.64, 0.047281], 1e-4)
    low, high = stats.ttest_rel(OTHER, BASE).confidence_interval()
    gain, width = (low + high) / 2, (high - low) / 2
    assert summary["difference"].tolist() == pytest.approx([0, gain, 0, -gain])
    assert summary["difference_half_width"].tolist() == pytest.approx([0, width, 0, width])
    assert summary["model.hidden"].tolist() == ["[4]", "[4]", "[8]", "[8]"]


def test_a_lone_method_is_not_compared_with_itself():
    assert "minus a" not in Results("T", records("a", BASE)).table()
    assert "minus a" in Results("T", records("a", BASE) + records("b", OTHER)).table()


def test_the_footnote_says_once_what_the_methods_protocols_share():
    runs = records("a", BASE[:1]) + records("b", OTHER[:1])
    for run, mode in zip(runs, ["transductive", "inductive"], strict=True):
        run["test"]["protocol"] = f"5-way; {mode}"
    said = "D; 5-way; transductive or inductive; 9 episodes; 3 steps of 2 tasks"
    assert Results("T", runs).source == said


def test_a_cell_whose_value_is_none_is_shown():
    cells = [
        run | {"cell": {"training.clip": clip}} for clip in (None, 1) for run in records("a", BASE)
    ]
    assert Results("T", cells).summary()["training.clip"].tolist() == ["null", 1]


def test_a_diverged_seed_is_counted_and_leaves_its_pair_out():
    results = Results("T", records("a", BASE) + records("b", [*OTHER[:4], None]))
    row = results.summary().iloc[1]
    assert (row["seeds"], row["diverged"]) == (4, 1)
    assert row["difference"] == pytest.approx(np.subtract(OTHER, BASE)[:4].mean())
    assert "diverged" in repr(results)
    assert "every run diverged" in repr(Results("T", records("a", [None, None])))


def test_the_text_names_the_interval_the_data_and_the_budget_and_markup_stays_text():
    results = Results("<i>T", records("a", BASE) + records("<script>", OTHER))
    assert "64.0 ± 4.7" in repr(results) and "+1.8 ± 1.4" in repr(results)
    assert "95% intervals over 5 seeds; D; P; 9 episodes; 3 steps of 2 tasks" in repr(results)
    assert "<script>" not in results._repr_html_() and "<i>" not in results._repr_html_()
    with pytest.raises(ValueError, match="Did you mean 'worst_tenth'"):
        results.summary("worst tenth")


def test_only_a_studys_results_load(tmp_path):
    write_results(tmp_path / "results.json", records("a", BASE), title="T")
    assert mc.studies.load(tmp_path).runs["score"].tolist() == BASE
    (tmp_path / "results.json").write_text("[")
    with pytest.raises(ValueError, match="damaged"):
        mc.studies.load(tmp_path)
    with pytest.raises(ValueError, match="single runs"):
        mc.studies.recorded("omniglot-maml")
