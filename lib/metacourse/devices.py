"""Choosing a device, and bringing inputs to a module."""

from itertools import chain
from typing import Any

import torch
from torch import nn

Device = torch.device | str


def choose_device(device: Device | None = None) -> torch.device:
    """The device asked for; otherwise CUDA when present, else the CPU."""
    try:
        chosen = torch.device(device or ("cuda" if torch.cuda.is_available() else "cpu"))
    except RuntimeError:
        raise ValueError(f'device must be such as "cpu" or "cuda", not {device!r}.') from None
    if chosen.type == "cuda" and not torch.cuda.is_available():
        raise ValueError(f'device="{chosen}" was asked for, but PyTorch finds no CUDA GPU.')
    return chosen


def device_of(module: nn.Module) -> torch.device:
    """Where the module's tensors are; the CPU if it has none."""
    first = next(chain(module.parameters(), module.buffers()), None)
    return torch.device("cpu") if first is None else first.device


def bring_to(module: nn.Module, inputs: Any) -> Any:
    """Tensors or arrays, alone or in tuples, on the module's device and in its precision."""
    weight = next(module.parameters(), None)
    device = device_of(module) if weight is None else weight.device

    def bring(value: Any) -> Any:
        if isinstance(value, tuple):
            return getattr(value, "_make", tuple)(map(bring, value))
        tensor = value if isinstance(value, torch.Tensor) else torch.as_tensor(value)
        dtype = weight.dtype if weight is not None and tensor.is_floating_point() else tensor.dtype
        return (
            tensor if (tensor.device, tensor.dtype) == (device, dtype) else tensor.to(device, dtype)
        )

    return bring(inputs)
