"""A network's last layer."""

from typing import TypeVar

from torch import nn

Model = TypeVar("Model", bound=nn.Module)


def find_head(model: nn.Module) -> nn.Linear:
    """The model's `head`, or else its last linear layer."""
    linear = [layer for layer in model.modules() if isinstance(layer, nn.Linear)]
    if not linear:
        raise ValueError(f"This {type(model).__name__} has no nn.Linear layer to be its head.")
    head = getattr(model, "head", None)
    return head if isinstance(head, nn.Linear) else linear[-1]


def count_outputs(model: nn.Module) -> int:
    """How many numbers the model gives for an example: its `outputs`, or else its head's."""
    if isinstance(outputs := getattr(model, "outputs", None), int):
        return outputs
    try:
        return find_head(model).out_features
    except ValueError:
        raise ValueError(
            f"Say how many numbers this {type(model).__name__} gives for an example: features=..."
        ) from None


def zero_head(model: Model) -> Model:
    """Set the model's `head`, or else its last linear layer, to zero, and return the model.

    It then starts with no opinion on any task: the cheapest rival of TAML.
    """
    for weight in find_head(model).parameters():
        nn.init.zeros_(weight)
    return model
