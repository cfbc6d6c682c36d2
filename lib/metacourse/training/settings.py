"""A run's settings as flat JSON, so that another run can be told from it."""

import hashlib
import json
import re
from collections.abc import Iterator
from typing import Any

import torch
from torch import Tensor, nn

from metacourse.learners.weights import trainable_weights
from metacourse.training.checkpoints import frozen_names
from metacourse.training.description import describe
from metacourse.training.objective import value_and_slopes
from metacourse.training.state import RunState


def plan_settings(run: RunState) -> dict[str, Any]:
    regularizer = run.plan.regularizer
    described = regularizer and {
        "class": type(regularizer).__name__,
        **_attributes(regularizer),
    }
    if regularizer and described and regularizer.couples_tasks:
        # A name does not tell one lambda or partial from another, but a value does.
        probe = torch.arange(1.0, run.plan.tasks_per_step + 1).square()
        probe = probe.to(trainable_weights(run.learner)[0])
        term, _ = value_and_slopes(regularizer, probe)
        described["value_on_squares"] = f"{term:.4g}"
    return vars(run.plan) | {"regularizer": described}


def run_settings(run: RunState, validation: dict[str, Any] | None) -> dict[str, Any]:
    learner, loss = run.learner, getattr(run.learner, "loss", None)
    nested = plan_settings(run) | {
        "tasks": run.tasks.describe(),
        "validation": validation,
        "learner": describe(learner),
        "frozen": frozen_names(learner),
        # A user's own classes are known by their plain attributes and by how they print.
        "attributes": _attributes(learner),
        "loss": _attributes(loss) if isinstance(loss, nn.Module) else None,
        "own": {
            "loss": {k: describe(x) for k, x in getattr(loss, "keywords", {}).items()},
            **{
                name: _attributes(x, False)
                for name, x in learner.named_modules()
                if name and _own(x)
            },
        },
        "layers": {
            name: f"{type(layer).__name__}({re.sub(' at 0x[0-9a-fA-F]+', '', layer.extra_repr())})"
            for name, layer in learner.named_modules()
        },
    }
    return json.loads(json.dumps(dict(flatten(nested)), default=str))


def first_difference(stored: dict[str, Any], current: dict[str, Any]) -> str | None:
    for name in current | stored:
        if name.startswith("own.") and not any(key.startswith("own.") for key in stored):
            continue  # files from before 0.4 lack these
        if _anywhere(stored.get(name)) != _anywhere(current.get(name)):
            return (
                f"it was made with {name}={stored.get(name)}, and this run has {current.get(name)}"
            )
    return None


def _anywhere(setting: Any) -> Any:
    """A list of parameters prints its GPU, and a run may go on with another."""
    return re.sub(r" \(cuda:\d+\)", "", setting) if isinstance(setting, str) else setting


def _own(layer: nn.Module) -> bool:
    return not type(layer).__module__.startswith(("torch.", "metacourse."))


def _attributes(part: Any, tensors: bool = True) -> dict[str, Any]:
    found: dict[str, Any] = {}
    for name, value in vars(part).items():
        if name.startswith("_") or name == "training":
            continue
        if isinstance(value, Tensor) and tensors:  # on a layer, one may be its last output
            found[name] = hashlib.sha256(repr(value.tolist()).encode()).hexdigest()
        elif isinstance(value, bool | int | float | str):
            found[name] = value
        elif callable(value):
            found[name] = describe(value)
    return found


def flatten(settings: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for name, value in settings.items():
        if isinstance(value, dict):
            yield from flatten(value, f"{prefix}{name}.")
        else:
            yield f"{prefix}{name}", value
