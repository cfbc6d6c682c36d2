"""The figures of chapters 10 and 11."""

import pytest
import torch

import metacourse as mc
from metacourse.course import plots


def test_each_tile_of_paths_states_its_return():
    goal = torch.tensor([0.3, -0.2])
    stages = mc.rl.adapt(mc.rl.GaussianPolicy(hidden=[4]), mc.rl.Navigation(), goal[None], 1, 4)
    texts = [text.get_text().replace("−", "-") for text in plots.paths(stages, goal).axes[0].texts]
    returns = [float(text.split()[-1]) for text in texts if "return" in text]
    assert returns == pytest.approx([stage.rollouts.returns.item() for stage in stages], rel=0.01)


def test_the_return_curves_are_the_studys_means_and_differences():
    results = mc.studies.recorded("navigation")
    level, lead = plots.return_curves(results, ["Theil"]).axes
    curves = results.curves().set_index("method")
    assert level.containers[0][0].get_ydata().tolist() == curves.loc["MAML", "mean"].tolist()
    gains = curves.loc["Theil", "mean"].to_numpy() - curves.loc["MAML", "mean"].to_numpy()
    assert lead.containers[0][0].get_ydata().tolist() == pytest.approx(gains[1:])
    with pytest.raises(ValueError, match="Did you mean 'Theil'"):
        plots.return_curves(results, ["Thiel"])
