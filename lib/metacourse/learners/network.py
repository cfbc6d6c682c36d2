"""Any `nn.Module` as a pure function of its weights, f(θ, x), that can be differentiated twice."""

from collections.abc import Callable
from contextlib import nullcontext
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn.attention import SDPBackend, sdpa_kernel
from torch.nn.modules.batchnorm import _BatchNorm
from torch.utils._pytree import tree_map

from metacourse.devices import bring_to
from metacourse.learners.base import Predictor
from metacourse.learners.normalisation import TaskNorm
from metacourse.learners.weights import Weights, WithWeights, frozen_layers


def check_model(model: nn.Module) -> nn.Module:
    if not isinstance(model, nn.Module):
        raise TypeError(f"model must be an nn.Module, such as Conv4(ways=5), not {model!r}.")
    if any(map(nn.parameter.is_lazy, model.parameters())):
        raise ValueError("The model has lazy layers. Call it on one batch first, to size them.")
    return model


class Network:
    """A view of `model` that runs it with other weights and leaves it as it is."""

    def __init__(self, model: nn.Module) -> None:
        self.model = model
        self._call = WithWeights(model)
        self.weights = {name: w for name, w in self._call.weights.items() if w.requires_grad}
        layers = self._call.layers
        self._recurrent = any(isinstance(layer, nn.RNNBase) for layer in layers.values())
        any_frozen = len(self.weights) < len(self._call.weights)
        frozen = frozen_layers(model) if any_frozen else set()
        # Without its running statistics a layer neither uses nor updates them.
        self._hidden: dict[str, Any] = {
            buffer_name: None
            for name, layer in layers.items()
            if isinstance(layer, _BatchNorm) and layer not in frozen
            for buffer_name, _ in layer.named_buffers(name, recurse=False)
        }
        self._may_use_batch_norm = True  # until a call shows that it does not

    def __call__(self, weights: Weights, x: Tensor, norm: TaskNorm | None = None) -> Tensor:
        """f(weights, x). Batch norm measures `x` itself, unless `norm` brings other moments."""
        # A copy, since the same examples pass again and the model may change them in place.
        x = x.clone() if isinstance(x, Tensor) else tree_map(torch.clone, x)
        with (
            # Neither fused attention nor cuDNN's recurrent layers have a second derivative.
            sdpa_kernel(SDPBackend.MATH),
            torch.backends.cudnn.flags(enabled=False) if self._recurrent else nullcontext(),
            norm or TaskNorm() as used,
        ):
            outputs = self._call(weights | self._hidden, x)
        self._may_use_batch_norm = bool(used.moments)
        return outputs

    def predictor(self, weights: Weights, support_x: Tensor, transductive: bool) -> Predictor:
        """f(weights, ·), which normalises queries by the support set unless `transductive`."""
        if self._may_use_batch_norm and not transductive:
            return self.fitted(support_x, weights)[1]
        return lambda query_x: self(weights, bring_to(self.model, query_x))

    def fitted(self, support_x: Tensor, weights: Weights | None = None) -> tuple[Tensor, Predictor]:
        """f(weights, support_x), and an f(weights, ·) that normalises as that call did."""
        used, measuring = self.weights if weights is None else weights, TaskNorm()
        outputs = self(used, support_x, measuring)
        return outputs, lambda x: self(used, bring_to(self.model, x), TaskNorm(measuring.moments))


def gradient(
    loss: Callable[[Weights], Tensor], weights: Weights, differentiable: bool = True
) -> tuple[Weights, Tensor]:
    """∇ loss(weights) and the loss. Unused weights get zeros; `no_grad` and `vmap` are fine."""
    if torch.is_inference_mode_enabled():
        raise RuntimeError("Adapting takes gradients: use torch.no_grad(), not inference_mode().")
    differentiable = differentiable and torch.is_grad_enabled()
    if torch._C._are_functorch_transforms_active():
        with torch.set_grad_enabled(differentiable):
            return torch.func.grad_and_value(loss)(weights)
    # Outside vmap plain autograd serves, and it accepts every module; torch.func does not.
    with torch.enable_grad():
        tracked = {
            name: weight
            if differentiable and weight.requires_grad
            else weight.detach().requires_grad_()
            for name, weight in weights.items()
        }
        value = loss(tracked)
        slopes = torch.autograd.grad(
            value,
            list(tracked.values()),
            create_graph=differentiable,
            materialize_grads=True,
        )
    return dict(zip(weights, slopes, strict=True)), value if differentiable else value.detach()
