"""Fine-tuning with a step size for each part of the model, which is how a searched model adapts."""

from collections.abc import Sequence

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from metacourse.checks import non_negative, one_of
from metacourse.learners.losses import Loss
from metacourse.learners.maml import MAML, Memory
from metacourse.learners.weights import Weights

BETAS, EPSILON = (0.9, 0.999), 1e-8  # Adam's usual


class FineTuner(MAML):
    """Takes `inner_steps` steps of a fresh optimizer, "adam" or "sgd", on the support set.

    `scales` has a factor on `inner_lr` for each of `model.parameters()`; by default all are 1.
    """

    def __init__(
        self,
        model: nn.Module,
        inner_lr: float = 0.01,
        inner_steps: int = 3,
        *,
        scales: Sequence[float] | None = None,
        optimizer: str = "adam",
        loss: Loss = F.cross_entropy,
    ) -> None:
        super().__init__(model, inner_lr, inner_steps, loss=loss, first_order=True)
        self.optimizer = one_of("optimizer", optimizer, "adam", "sgd")
        self._places = {name: place for place, (name, _) in enumerate(model.named_parameters())}
        given = [1] * len(self._places) if scales is None else scales
        self.scales = [non_negative("a scale", scale) for scale in given]
        if len(self.scales) != len(self._places):
            raise ValueError(
                f"The model has {len(self._places)} parameters, so it needs as many scales."
            )

    def update(self, weights: Weights, slopes: Weights, loss: Tensor, memory: Memory) -> Weights:
        """θ' ← θ' − α λ d, where d is the gradient, or what Adam makes of it."""
        direction = torch.cat([slope.flatten() for slope in slopes.values()])
        if self.optimizer == "adam":
            direction = _adam(direction, memory)
        pieces = (-self.inner_lr * direction).split([w.numel() for w in weights.values()])
        return {
            name: weight.add(piece.view_as(weight), alpha=self.scales[self._places[name]])
            for (name, weight), piece in zip(weights.items(), pieces, strict=True)
        }


def _adam(slope: Tensor, memory: Memory) -> Tensor:
    """`torch.optim` changes weights in place, which cannot be mapped over tasks."""
    state: dict[str, Tensor | float] = memory  # type: ignore[assignment]
    step = state["step"] = state.get("step", 0) + 1
    means = []
    for name, value, beta in zip(("slope", "square"), (slope, slope * slope), BETAS, strict=True):
        share = (1 - beta) / (1 - beta**step)  # with Adam's correction of the first steps
        memory[name] = memory[name].lerp(value, share) if name in memory else value
        means.append(memory[name])
    return means[0] / (means[1].sqrt() + EPSILON)
