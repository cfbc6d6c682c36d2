import pytest
import torch
from torch import nn

import metacourse as mc
from metacourse.gre_metl import ScaledOptimizer


def descend(scales, steps=50, **options):
    point = nn.ParameterDict({"x": torch.tensor(1.0).double(), "y": torch.tensor(-2.0).double()})
    optimizer = ScaledOptimizer(point, 0.01, **options)
    for _ in range(steps):
        optimizer.step(
            (point["x"] ** 2 + 3 * point["y"] ** 2) / 2, dict(zip("xy", scales, strict=True))
        )
    return [point[name].item() for name in "xy"]


@pytest.mark.parametrize(
    ("scale", "options", "expected"),
    [
        (1, {}, (0.536821, -1.516589)),
        (10, {"scaling": "gradient"}, (0.536821, -1.516589)),
        (0.1, {}, (0.950306, -1.950151)),
        (0.1, {"optimizer": "sgd"}, (0.951206, -1.721028)),
        (0.1, {"optimizer": "sgd", "scaling": "gradient"}, (0.951206, -1.721028)),
        (1, {"optimizer": "sgd", "transform": lambda loss: loss / 10}, (0.951206, -1.721028)),
    ],
)
def test_known_ends(scale, options, expected):
    assert descend([scale] * 2, **options) == pytest.approx(expected, abs=1e-6)


def test_each_group_has_its_scale_and_a_transform_its_slope():
    assert descend([3, 0.5], optimizer="sgd") == pytest.approx([0.97**50, -2 * 0.985**50])
    found = descend([1, 1], 1, optimizer="sgd", transform=torch.log)
    assert found == pytest.approx([1 - 0.01 / 6.5, -2 + 0.06 / 6.5])


@pytest.mark.parametrize(
    ("scales", "options", "message"),
    [
        ([1, 0], {}, "positive"),
        ([1, 1], {"transform": torch.neg}, "increasing"),
        ([1, 1], {"transform": lambda loss: loss.item()}, "PyTorch's operations"),
        ([1, 1], {"groups": ["x"]}, "'x' or 'rest', not 'y'"),
    ],
)
def test_bad_settings_are_named(scales, options, message):
    with pytest.raises(ValueError, match=message):
        descend(scales, **options)


def test_on_ravines_the_known_scales_beat_every_single_change():
    tasks, recipe = mc.tasks.ravines(400), {"optimizer": "sgd", "epochs": 1, "inner_steps": 0}
    best = {f"parts.{i}": scale for i, scale in enumerate(tasks.train.best_scales)}

    def score(scales):
        (learner,) = mc.gre_metl.train(
            mc.models.Additive, tasks.train, {"lr": 1}, scales, batches=1, **recipe
        )
        return mc.evaluate(learner, tasks.test, 4).mean

    others = [score(best | {k: factor * best[k]}) for k in best for factor in (0.3, 3)]
    assert score(best) > max(others) + 0.5
