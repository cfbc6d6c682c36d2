"""Calling a module with other weights than its own."""

from typing import Any

from torch import Tensor, nn
from torch.func import functional_call

Weights = dict[str, Tensor]


class WithWeights:
    """`functional_call`, made safe for tied weights and for layers that are used twice.

    Its own handling of ties swaps a repeated layer twice, and then fails to restore it.
    """

    def __init__(self, module: nn.Module) -> None:
        self.module = module
        self.layers = dict(module.named_modules())
        self.weights: Weights = {}  # each parameter once, under its first name
        self._aliases: dict[str, str] = {}
        first_names: dict[Tensor, str] = {}
        for prefix, layer in self.layers.items():
            for name, weight in layer.named_parameters(prefix, False, remove_duplicate=False):
                if first_names.setdefault(weight, name) == name:
                    self.weights[name] = weight
                else:
                    self._aliases[name] = first_names[weight]

    def __call__(self, replacements: dict[str, Any], *inputs: Any) -> Any:
        tied = {
            k: replacements[first] for k, first in self._aliases.items() if first in replacements
        }
        # The hooks of old-style weight and spectral norm leave their result on the layer.
        derived = [
            (layer, {k: value for k, value in vars(layer).items() if isinstance(value, Tensor)})
            for layer in self.layers.values()
            if layer._forward_pre_hooks
        ]
        try:
            return functional_call(self.module, replacements | tied, inputs, tie_weights=False)
        finally:
            for layer, tensors in derived:
                vars(layer).update(tensors)


def trainable_weights(module: nn.Module) -> list[Tensor]:
    return [weight for weight in module.parameters() if weight.requires_grad]


def frozen_layers(module: nn.Module) -> set[nn.Module]:
    """Those in a frozen part of `module`, even if they have no parameters themselves."""
    return {layer for part in module.modules() if is_frozen(part) for layer in part.modules()}


def is_frozen(module: nn.Module) -> bool:
    """Whether it has parameters, and none of them is trainable."""
    return {weight.requires_grad for weight in module.parameters()} == {False}
