"""Learners and models as JSON and back. Only the classes listed here are ever rebuilt."""

import inspect
import re
from typing import Any

import torch
from torch import nn

from metacourse.learners import METHODS, Learner
from metacourse.learners.chance import RandomRanker
from metacourse.learners.lambdamart import LambdaMART
from metacourse.learners.losses import LOSSES
from metacourse.models import NETWORKS, Forest, GaussianPolicy

Storable = Learner | GaussianPolicy

# Each of these keeps its constructor's arguments as attributes of the same names.
BUILT_IN: dict[str, type[nn.Module]] = {
    cls.__name__: cls
    for cls in (*METHODS, LambdaMART, RandomRanker, GaussianPolicy, *NETWORKS, Forest)
}


def describe(part: Any) -> Any:
    """A built-in part as its name and settings; a user's own as `{"own": its name}`."""
    if BUILT_IN.get(type(part).__name__) is type(part):
        names = inspect.signature(type(part)).parameters
        description = {
            "class": type(part).__name__,
            "settings": {name: describe(getattr(part, name)) for name in names},
        }
        if isinstance(part, Learner) or _layout(part) == _layout(outline(description)):
            return description  # otherwise the user has changed its layers
    if not callable(part):
        return part
    if part in LOSSES.values():
        return {"function": part.__name__}
    return {"own": getattr(part, "__qualname__", type(part).__qualname__)}


def outline(description: Any, **given: Any) -> Any:
    """What `describe` described, with empty weights. `given` replaces settings by name."""
    if not isinstance(description, dict):
        return description
    if "function" in description:
        return LOSSES[description["function"]]
    settings = description["settings"]
    built = {name: outline(value) for name, value in settings.items() if name not in given}
    with torch.device("meta"):
        return BUILT_IN[description["class"]](**built, **given)


def _layout(model: nn.Module) -> Any:
    # A list of parameters prints their precision and their GPU.
    text = re.sub(r"torch\.\w+ of size| \(cuda:\d+\)", "", repr(model))
    return text, {name: tensor.shape for name, tensor in model.state_dict().items()}
