"""Adam's state as named tensors, for a checkpoint."""

import torch
from torch import Tensor
from torch.optim import Adam


def adam_tensors(optimizer: Adam) -> dict[str, Tensor]:
    return {
        f"adam.{index}.{name}": value
        for index, moments in optimizer.state_dict()["state"].items()
        for name, value in moments.items()
    }


def restore_adam(optimizer: Adam, tensors: dict[str, Tensor]) -> None:
    """From a checkpoint's tensors, among which are those of `adam_tensors`."""
    adam, weights = optimizer.state_dict(), optimizer.param_groups[0]["params"]
    for key, tensor in tensors.items():
        if key.startswith("adam."):
            _, index, moment = key.split(".")
            if moment != "step":  # the fused optimizer needs its weight's memory layout
                tensor = torch.empty_like(weights[int(index)]).copy_(tensor)
            adam["state"].setdefault(int(index), {})[moment] = tensor.clone()
    optimizer.load_state_dict(adam)
