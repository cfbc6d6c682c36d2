import copy
import subprocess
import sys

import pytest
import torch
import torch.nn.functional as F
from matplotlib.figure import Figure

import metacourse as mc
from metacourse.devices import bring_to
from tests.references import assert_same, blobs, plain_maml_gradient, small_learner, weights_of


def test_it_is_adam_with_clipping_and_a_cosine_schedule_on_the_meta_gradient():
    torch.manual_seed(0)
    learner, tasks = mc.MAML(mc.models.MLP(6, 3), 0.3).double(), blobs()
    model = copy.deepcopy(learner.model)
    adam = torch.optim.Adam(model.parameters(), lr=0.01)
    schedule = torch.optim.lr_scheduler.CosineAnnealingLR(adam, 5)
    for step in range(5):
        gradients = plain_maml_gradient(model, bring_to(model, tasks.sample(4, (7, step))), 0.3, 1)
        for weight, gradient in zip(model.parameters(), gradients, strict=True):
            weight.grad = gradient
        torch.nn.utils.clip_grad_norm_(model.parameters(), 0.3)
        adam.step()
        schedule.step()
    mc.meta_train(learner, tasks, 5, 4, seed=7, lr=0.01, clip=0.3, progress=False)
    torch.testing.assert_close(weights_of(learner.model), weights_of(model))


def test_it_learns_sinusoids():
    torch.manual_seed(0)
    tasks, learner = mc.tasks.sinusoids(), mc.MAML(mc.models.MLP(), 0.01, loss=F.mse_loss)
    before = mc.evaluate(learner, tasks.test, 200)
    mc.meta_train(learner, tasks.train, 300, progress=False)
    change = mc.evaluate(learner, tasks.test, 200) - before
    assert change.mean + change.half_width < -1


def test_the_seed_alone_decides_the_run_and_validation_does_not_disturb_it():
    def train(**settings):
        learner = small_learner()
        torch.seed()
        state = torch.get_rng_state()
        history = mc.meta_train(learner, blobs(), 5, 2, progress=False, **settings)
        assert torch.equal(torch.get_rng_state(), state)
        return weights_of(learner), history, learner

    plain = train()[0]
    validated, history, learner = train(validation=blobs(seed=1), validate_every=2)
    assert_same(validated, plain)
    assert history.validation_steps == [2, 4, 5]
    assert history.validation[-1] == mc.evaluate(learner, blobs(seed=1), 200).mean
    assert not torch.equal(train(seed=1)[0]["model.0.weight"], plain["model.0.weight"])


def test_history_plots_itself_and_names_stay_text():
    tasks = blobs()
    tasks.name = r"cost in $\oops$"
    history = mc.meta_train(small_learner(), tasks, 3, 2, validation=blobs(), progress=False)
    ax = history.plot(Figure().subplots(), label=r"$\oops$")
    ax.figure.draw_without_rendering()
    assert ax.lines[0].get_ydata().tolist() == history.metric
    assert ax.lines[1].get_ydata().tolist() == history.validation
    assert "3 steps" in repr(history)


def test_a_progress_bar_counts_the_steps(capsys):
    mc.meta_train(small_learner(), blobs(), 3, 2)
    assert "3/3" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("changes", "error", "message"),
    [
        ({"steps": 0}, ValueError, "steps must be a positive integer"),
        ({"tasks_per_step": 2.5}, ValueError, "tasks_per_step"),
        ({"schedule": "cosin"}, ValueError, "cosin"),
        ({"regularizer": mc.Entropy}, TypeError, "regularizer must be"),
        ({"tasks": mc.tasks.sinusoids()}, TypeError, r"\.train"),
        ({"tasks": mc.tasks.sinusoids().train}, ValueError, "N×6"),
        ({"tasks": blobs(ways=4)}, ValueError, "4-way"),
        ({"tasks": blobs(ways=2)}, ValueError, "2-way"),
        ({"validation": blobs(ways=4)}, ValueError, "4-way"),
        ({"learner": mc.models.MLP()}, TypeError, "Expected a learner"),
    ],
)
def test_bad_arguments_fail_before_any_weight_moves(changes, error, message):
    learner = mc.MAML(mc.models.MLP(6, 3))
    before = weights_of(learner)
    with pytest.raises(error, match=message):
        mc.meta_train(**{"learner": learner, "tasks": blobs(), "steps": 2} | changes)
    assert_same(weights_of(learner), before)


def test_importing_the_library_loads_nothing_for_plots_or_notebooks():
    code = "import sys, metacourse; print({'matplotlib', 'ipywidgets', 'scipy'} & {*sys.modules})"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
