"""LLAMA: MAML with a Laplace approximation (Grant, Finn, Levine, Darrell and Griffiths, 2018)."""

import math
from contextlib import ExitStack
from functools import partial

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from metacourse.checks import non_negative
from metacourse.learners.base import Outcome
from metacourse.learners.losses import checked_loss
from metacourse.learners.maml import MAML
from metacourse.learners.network import Network, gradient
from metacourse.learners.weights import Weights
from metacourse.models.convolution import Conv3x3
from metacourse.tasks import Episodes


class LLAMA(MAML):
    """Adds η log det H to MAML's query loss, which favours adapted weights in a wide valley.

    H is the curvature of the loss on the queries there, plus the precision `prior`. K-FAC gives it
    one Kronecker product for each linear and 2-D convolutional layer's weight, and leaves out the
    rest. It is for classification. The other arguments are MAML's.
    """

    def __init__(
        self,
        model: nn.Module,
        inner_lr: float = 1.0,
        inner_steps: int = 1,
        *,
        eta: float = 1e-6,
        prior: float = 1e-3,
        test_steps: int | None = None,
        transductive: bool = False,
    ) -> None:
        super().__init__(
            model, inner_lr, inner_steps, test_steps=test_steps, transductive=transductive
        )
        self.eta, self.prior = non_negative("eta", eta), non_negative("prior", prior)
        if not prior:
            raise ValueError("prior must be above 0, or a few examples leave H singular.")

    def outcome(self, episode: Episodes) -> Outcome:
        f = Network(self.model)
        adapted = self.descend(f, episode.support_x, episode.support_y)
        predictions = f.predictor(adapted, episode.support_x, self.transductive)(episode.query_x)
        loss = checked_loss(self.loss, predictions, episode.query_y)
        log_det = log_det_curvature(f, adapted, episode.query_x, self.prior)
        return Outcome(loss + self.eta * log_det, loss, predictions)


def log_det_curvature(
    f: Network, weights: Weights, x: Tensor, prior: float, labels: Tensor | None = None
) -> Tensor:
    """Σ log det (A + √prior) ⊗ (G + √prior) over layers, which can be differentiated.

    A is the second moment of a layer's inputs, and G that of the loss's gradient at its outputs.
    For the Fisher matrix, `labels` are drawn from the model's own predictions, as by default.
    """
    layers = {
        name: layer
        for name, layer in f.model.named_modules()
        if isinstance(layer, nn.Linear | nn.Conv2d | Conv3x3) and layer.weight.requires_grad
    }
    seen: dict[str, tuple[Tensor, Tensor]] = {}

    def logits_with(nudges: Weights) -> Tensor:
        def watch(name: str, _: nn.Module, inputs: tuple[Tensor], output: Tensor) -> Tensor:
            if not nudges:
                seen[name] = inputs[0], output
            return output + nudges.get(name, 0)

        with ExitStack() as hooks:
            for name, layer in layers.items():
                hooks.enter_context(layer.register_forward_hook(partial(watch, name)))
            return f(weights, x)

    logits = logits_with({}).detach()
    if labels is None:  # Gumbel's way to sample, which vmap accepts
        labels = (logits - (-torch.rand_like(logits).log()).log()).argmax(1)
    # The gradient at an output is that of a zero which is added to it.
    slopes, _ = gradient(
        lambda nudges: F.cross_entropy(logits_with(nudges), labels, reduction="sum"),
        {name: torch.zeros_like(output) for name, (_, output) in seen.items()},
    )
    total = logits.new_zeros(())
    for name, slope in slopes.items():
        a, g = _rows(layers[name], seen[name][0], slope)
        total = total + kronecker_log_det(a / len(a) ** 0.5, g, prior**0.5)
    return total


def kronecker_log_det(a: Tensor, g: Tensor, damping: float) -> Tensor:
    """log det (aᵀa + damping) ⊗ (gᵀg + damping), without forming the product."""

    def log_det(rows: Tensor) -> Tensor:
        short = rows if len(rows) < rows.shape[1] else rows.T  # either order has these eigenvalues
        gram = (short @ short.T).double() / damping
        lower = torch.linalg.cholesky_ex(gram + torch.eye(len(gram), device=gram.device)).L
        return 2 * lower.diagonal().log().sum().to(rows) + rows.shape[1] * math.log(damping)

    return g.shape[1] * log_det(a) + a.shape[1] * log_det(g)


def _rows(layer: nn.Module, x: Tensor, slope: Tensor) -> tuple[Tensor, Tensor]:
    """Inputs and output gradients, with a row for each example and position."""
    if isinstance(layer, Conv3x3):
        x, slope = layer.patches(x), slope.movedim(1, -1)
    elif isinstance(layer, nn.Conv2d):
        if layer.groups > 1 or isinstance(layer.padding, str):
            raise ValueError("LLAMA needs convolutions without groups, padded by a number.")
        x = F.unfold(x, layer.kernel_size, layer.dilation, layer.padding, layer.stride).mT
        slope = slope.movedim(1, -1)
    return x.flatten(0, -2), slope.flatten(0, -2)
