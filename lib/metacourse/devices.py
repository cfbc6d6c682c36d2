"""Choosing a device, and bringing inputs to a module."""

from itertools import chain
from typing import Any

import torch
from torch import nn
from torch.utils._pytree import tree_map

Device = torch.device | str


def choose_device(device: Device | None = None) -> torch.device:
    """The device asked for; otherwise CUDA when present, else the CPU."""
    chosen = torch.device(device or ("cuda" if torch.cuda.is_available() else "cpu"))
    if chosen.type == "cuda" and not torch.cuda.is_available():
        raise ValueError(f'device="{chosen}" was asked for, but PyTorch finds no CUDA GPU.')
    return chosen


def device_of(module: nn.Module) -> torch.device:
    """Where the module's tensors are; the CPU if it has none."""
    first = next(chain(module.parameters(), module.buffers()), None)
    return torch.device("cpu") if first is None else first.device


def bring_to(module: nn.Module, inputs: Any) -> Any:
    """Tensors or arrays, alone or in tuples, on the module's device and in its precision."""
    device, weight = device_of(module), next(module.parameters(), None)

    def bring(value: Any) -> torch.Tensor:
        tensor = torch.as_tensor(value)
        if weight is not None and tensor.is_floating_point():
            return tensor.to(device, weight.dtype)
        return tensor.to(device)

    return tree_map(bring, inputs, is_leaf=lambda value: isinstance(value, list))
