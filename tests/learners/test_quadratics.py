"""Three tasks with losses ½a(θ − c)², where every meta-gradient is known in closed form."""

import pytest
import torch
from torch import nn

import metacourse as mc
from metacourse.tasks import SQUARED_ERROR, Episodes, Tasks
from tests.references import meta_gradient


class Quadratics(Tasks):
    """f(x) = θx with x = √a and y = √a·c."""

    name, metric, ways, shots, queries = "quadratics", SQUARED_ERROR, None, 1, 1

    def sample(self, count, seed=0):
        x = torch.tensor([1, 2, 4], dtype=torch.float64).sqrt().view(3, 1, 1)
        y = x * torch.tensor([-1, 0.5, 2]).view(3, 1, 1)
        return Episodes(x, y, x, y, torch.empty(3, 0))

    def to(self, device):
        return self

    def describe(self):
        return {"kind": "quadratics"}


def half_square(prediction, target):
    return (prediction - target).square().mean() / 2


def build(method, steps):
    model = nn.Linear(1, 1, bias=False).double()
    nn.init.zeros_(model.weight)
    if method == "Reptile":
        return mc.Reptile(model, 0.1, steps, loss=half_square)
    return mc.MAML(model, 0.1, steps, loss=half_square, first_order=method == "first-order")


@pytest.mark.parametrize(
    ("method", "steps", "gradient", "fixed_point"),
    [
        ("MAML", 1, -0.903333, 0.767705),
        ("MAML", 3, -0.034650, 0.083673),
        ("first-order", 1, -1.566667, 0.959184),
        ("first-order", 3, -0.503667, 0.577379),
        ("Reptile", 1, -0.266667, 1.142857),
        ("Reptile", 3, -0.513667, 0.998704),
    ],
)
def test_gradient_at_zero_and_where_training_ends(method, steps, gradient, fixed_point):
    learner = build(method, steps)
    assert meta_gradient(learner, Quadratics())[1][0].item() == pytest.approx(gradient, abs=1e-6)
    mc.meta_train(learner, Quadratics(), 250, 3, lr=0.1, progress=False)
    assert learner.model.weight.item() == pytest.approx(fixed_point, abs=1e-4)


@pytest.mark.parametrize("method", ["MAML", "first-order", "Reptile"])
@pytest.mark.parametrize(("steps", "loss"), [(1, 1.148333), (3, 0.234835)])
def test_history_holds_the_loss_after_adaptation(method, steps, loss):
    history = mc.meta_train(build(method, steps), Quadratics(), 1, 3, progress=False)
    assert history.loss == pytest.approx([loss], abs=1e-6)
