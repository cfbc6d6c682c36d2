"""Slow, plain versions of the library's mathematics, and small problems to try them on."""

import copy
import shutil

import pytest
import torch
import torch.nn.functional as F
from torch import nn

import metacourse as mc
from metacourse.devices import bring_to, choose_device
from metacourse.models.convolution import Conv3x3
from metacourse.training.objective import Objective

needs_compiler = pytest.mark.skipif(
    not any(map(shutil.which, ["g++", "clang++", "cl"])), reason="compile=True needs a C++ compiler"
)
needs_gpu = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA GPU")


def stock_copy(model):
    """The same network with the same weights, from PyTorch's own layers."""
    model = copy.deepcopy(model)
    for parent in list(model.modules()):
        for name, layer in parent.named_children():
            if isinstance(layer, Conv3x3):
                weight = layer.weight.detach().permute(3, 2, 0, 1).contiguous()
                stock = nn.Conv2d(weight.shape[1], weight.shape[0], 3, layer.stride, 1, bias=False)
                stock.weight = nn.Parameter(weight)
                setattr(parent, name, stock)
    return model


def plain_maml_gradient(model, episodes, inner_lr, steps, first_order=False):
    """Transductive MAML by autograd alone, one task at a time."""
    theta = {name: w for name, w in model.named_parameters() if w.requires_grad}
    losses = []
    for support_x, support_y, query_x, query_y in zip(*episodes[:4], strict=True):
        weights = theta
        for _ in range(steps):
            loss = F.cross_entropy(torch.func.functional_call(model, weights, support_x), support_y)
            slopes = torch.autograd.grad(
                loss, list(weights.values()), create_graph=not first_order, materialize_grads=True
            )
            weights = {
                k: w - inner_lr * g for (k, w), g in zip(weights.items(), slopes, strict=True)
            }
        logits = torch.func.functional_call(model, weights, query_x)
        losses.append(F.cross_entropy(logits, query_y))
    total = torch.stack(losses).mean()
    return torch.autograd.grad(total, list(theta.values()), materialize_grads=True)


def objective_of(learner, tasks, count=3, regularizer=None):
    """What `meta_train` differentiates, and a batch for it, on the GPU if there is one."""
    learner.to(choose_device()).train()
    episodes = bring_to(learner, tasks.sample(count))
    return Objective(learner, regularizer, tasks, episodes), episodes


def meta_gradient(learner, tasks, count=3, regularizer=None):
    """The mean objective, and its gradient on the CPU."""
    objective, episodes = objective_of(learner, tasks, count, regularizer)
    totals, *gradients = objective.sums(episodes)
    return totals[0].item() / count, [gradient.cpu() / count for gradient in gradients]


def assert_slopes(value, weights, gradients):
    """`gradients` are those of `value()`, by central differences along a random direction."""
    with torch.no_grad():
        for weight, gradient in zip(weights, gradients, strict=True):
            direction, values = torch.randn_like(weight), []
            for move in (1e-6, -2e-6):
                weight += move * direction
                values.append(value())
            weight += 1e-6 * direction
            slope = (gradient.cpu() * direction.cpu()).sum().item()
            expected = (values[0] - values[1]) / 2e-6
            assert slope == pytest.approx(expected, rel=1e-5, abs=1e-7), (slope, expected)


def blobs(shape=(6,), ways=3, shots=2, queries=2, seed=0, classes=12):
    """Classification tasks whose classes are Gaussian clouds."""
    generator = torch.Generator().manual_seed(seed)
    labels = torch.arange(classes).repeat(8)
    centres = torch.randn(classes, *shape, generator=generator)
    x = centres[labels] + 0.5 * torch.randn(len(labels), *shape, generator=generator)
    return mc.tasks.from_tensors(x, labels, ways=ways, shots=shots, queries=queries)


def small_learner(seed=0, **settings):
    """MAML for `blobs()`, on a user's module with batch norm and dropout."""
    torch.manual_seed(seed)
    layers = [nn.Linear(6, 8), nn.BatchNorm1d(8), nn.Tanh(), nn.Dropout(0.2), nn.Linear(8, 3)]
    return mc.MAML(nn.Sequential(*layers), **{"inner_lr": 0.3} | settings)


def weights_of(module):
    return {name: tensor.detach().cpu().clone() for name, tensor in module.state_dict().items()}


def assert_same(first, second):
    """Bit for bit on a CPU. A GPU may add in another order each time."""
    tolerance = 1e-4 if torch.cuda.is_available() else 0
    torch.testing.assert_close(first, second, rtol=0, atol=tolerance, check_device=False)
