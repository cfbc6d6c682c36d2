"""Meta-SGD (Li, Zhou, Chen and Li, 2017)."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from metacourse.learners.losses import Loss
from metacourse.learners.maml import MAML, Memory
from metacourse.learners.weights import Weights
from metacourse.models.groups import parameter_groups


class MetaSGD(MAML):
    """MAML that also learns a step size for every single weight, which may turn negative.

    The step sizes are `rates`, one tensor for each of the model's parameters. They all start at
    `inner_lr`. The other arguments are MAML's.
    """

    def __init__(
        self,
        model: nn.Module,
        inner_lr: float = 1.0,
        inner_steps: int = 1,
        *,
        loss: Loss = F.cross_entropy,
        test_steps: int | None = None,
        first_order: bool = False,
        transductive: bool = False,
    ) -> None:
        super().__init__(
            model,
            inner_lr,
            inner_steps,
            loss=loss,
            test_steps=test_steps,
            first_order=first_order,
            transductive=transductive,
        )
        self._places, self.rates = self._new_rates(dict(model.named_parameters()))

    def _new_rates(self, weights: Weights) -> tuple[dict[str, int], nn.ParameterList]:
        """The rates, and the place of each parameter's among them."""
        return {name: place for place, name in enumerate(weights)}, nn.ParameterList(
            nn.Parameter(torch.full_like(weight, self.inner_lr), weight.requires_grad)
            for weight in weights.values()
        )

    def update(self, weights: Weights, slopes: Weights, loss: Tensor, memory: Memory) -> Weights:
        """θ' ← θ' − α ∘ ∇L, element by element."""
        return {
            name: torch.addcmul(weight, -self.rates[self._places[name]], slopes[name])
            for name, weight in weights.items()
        }


class GroupSGD(MetaSGD):
    """Meta-SGD with one rate for each parameter group: GRE-METL's scales, learned by gradient."""

    def _new_rates(self, weights: Weights) -> tuple[dict[str, int], nn.ParameterList]:
        groups = parameter_groups(self.model, frozen_too=True).values()
        homes = {weight: place for place, own in enumerate(groups) for weight in own}
        rates = nn.ParameterList(own[0].new_full((), self.inner_lr) for own in groups)
        return {name: homes[weight] for name, weight in weights.items()}, rates
