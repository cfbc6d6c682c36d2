"""The hyperparameters and architectures among which a search chooses."""

from collections.abc import Iterable, Mapping
from functools import partial
from typing import Any

from metacourse.checks import non_negative

Space = Mapping[str, Iterable[Any]]

DEFAULT = {"lr": (1e-3, 3e-3, 1e-2), "decay": (1.0, 0.9, 0.7)}
MOST_OPTIONS = 100


def listed(name: str, values: Any) -> list[Any]:
    if isinstance(values, str) or not isinstance(values, Iterable):
        raise ValueError(f"{name} must list its options, as in [{values!r}].")
    options = list(values.tolist() if hasattr(values, "tolist") else values)
    if not 0 < len(options) <= MOST_OPTIONS:
        raise ValueError(f"{name} needs 1 to {MOST_OPTIONS} options.")
    return options


def whole_space(build: Any, declared: Space | None) -> dict[str, list[Any]]:
    """The default, under the model's own `space`, under the declared one."""
    own: Space = {}
    if isinstance(kind := build.func if isinstance(build, partial) else build, type):
        fixed = getattr(build, "keywords", {})
        own = {k: values for k, values in getattr(kind, "space", {}).items() if k not in fixed}
    merged = {**DEFAULT, **own, **(declared or {})}
    space = {name: listed(f"space[{name!r}]", values) for name, values in merged.items()}
    return space | {name: [non_negative(name, each) for each in space[name]] for name in DEFAULT}
