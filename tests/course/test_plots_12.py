"""The figures of chapters 12 to 15."""

import numpy as np
import pytest
import torch

import metacourse as mc
from metacourse.course import plots

FORMULA = r"$\nonsense$"  # matplotlib would fail to typeset this


def test_the_scaled_surface_divides_the_path_by_the_roots_of_the_scales():
    path = torch.tensor([[2.0, 1.0], [1.0, 0.5]])
    (ax,) = plots.scaled_surface(lambda x: x.square().sum(-1), [4, 0.25], 2 * path, path).axes
    np.testing.assert_allclose(ax.lines[3].get_xydata() - [6.8, 0], [[1, 2], [0.5, 1]], atol=1e-6)
    assert [text.get_text().split()[-1] for text in ax.texts[2:]] == ["5", "1.2"]


def test_a_searchs_figures_show_its_beliefs_record_and_front():
    tasks = mc.tasks.generated_intents()
    result = mc.gre_metl.search(mc.ranking.Ranker, *tasks[:2], trials=4, epochs=1, progress=False)
    scores = [trial.score for trial in result.trials]
    assert np.allclose(plots.policy(result, 1).axes[0].images[0].get_array(), 0.2)
    figure = plots.trial_scores({FORMULA: result})
    figure.draw_without_rendering()
    assert figure.axes[0].lines[1].get_ydata().tolist() == np.maximum.accumulate(scores).tolist()
    front = plots.size_front(result).axes[0].lines[1].get_xydata()
    assert front.tolist() == [[trial.size, trial.score] for trial in result.front]


def test_a_list_is_drawn_by_score_and_names_stay_text():
    figure = plots.ranked_list(["a", FORMULA], [1.0, 3.0], [2, 0], FORMULA, pushes=[0.5, -0.5])
    figure.draw_without_rendering()
    (ax,) = figure.axes
    assert [bar.get_width() for bar in ax.patches] == [3, 1]
    assert ax.get_yticklabels()[1].get_text() == "a (grade 2)"


def test_affinities_are_sorted_by_true_class():
    logits = torch.tensor([[0.0, 99], [99, 0], [0, 99]])
    figure = plots.affinities(logits, torch.tensor([1, 0, 0]), ["a", FORMULA], FORMULA)
    figure.draw_without_rendering()
    assert figure.axes[0].images[0].get_array().round().tolist() == [[1, 0, 0], [0, 1, 1]]
    assert figure.axes[0].get_title().endswith("67% right")


def test_our_rows_stand_beside_the_papers_of_the_same_metric():
    results = mc.studies.recorded("mq2008")
    ours, theirs = plots.beside_the_paper(results, 2, "NDCG@1").axes
    assert [bar[0].get_xdata()[0] for bar in theirs.containers] == [67, 52, 54, 73]
    mean = results.runs.query("method == 'LambdaMART'")["NDCG@1"].mean()
    assert ours.containers[0][0].get_xdata()[0] == pytest.approx(100 * mean)
    with pytest.raises(ValueError, match="no Table 1 of NDCG@5"):
        plots.beside_the_paper(results, 1)
