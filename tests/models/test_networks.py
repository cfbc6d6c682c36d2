import pytest
import torch

from metacourse.models import MLP, Conv4, NoConv

BLOCKS = 9 * 64 + 3 * 9 * 64 * 64 + 4 * 2 * 64


@pytest.mark.parametrize(
    ("model", "shape", "outputs", "parameters"),
    [
        (Conv4(5), (1, 28, 28), 5, BLOCKS + 64 * 5 + 5),
        (Conv4(5, pooled=True), (1, 28, 28), 5, BLOCKS + 64 * 5 + 5),
        (Conv4(2, pooled=True, channels=3, size=84), (3, 84, 84), 2, BLOCKS + 18 * 64 + 3202),
        (NoConv(5), (1, 28, 28), 5, 784 * 256 + 256 * 128 + 128 * 64 + 64 * 64 + 1024 + 325),
        (MLP(), (1,), 1, 80 + 1640 + 41),
    ],
)
def test_sizes(model, shape, outputs, parameters):
    assert model(torch.rand(3, *shape)).shape == (3, outputs)
    assert sum(weight.numel() for weight in model.parameters()) == parameters


@pytest.mark.parametrize(
    ("model", "x", "message"),
    [
        (Conv4(5), torch.rand(5, 28, 28), "N×1×28×28, but got 5×28×28"),
        (Conv4(5), torch.rand(5, 3, 28, 28), "but got 5×3×28×28"),
        (NoConv(5), torch.rand(5, 1, 32, 32), "N×1×28×28"),
        (Conv4(5), torch.zeros(5, 1, 28, 28, dtype=torch.uint8), "floating-point"),
        (MLP(), torch.rand(10), "N×1, but got 10"),
    ],
)
def test_a_wrong_input_is_named(model, x, message):
    with pytest.raises(ValueError, match=message):
        model(x)
