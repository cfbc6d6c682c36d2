"""Sizing a model or a learner for its tasks."""

import inspect
from collections.abc import Callable, Sequence
from typing import Any

from metacourse.tasks.base import Tasks
from metacourse.tasks.classification import Classification


def sizes_for(
    build: Callable[..., Any], tasks: Tasks, always: Sequence[str] = ("ways",)
) -> dict[str, Any]:
    """Those of the tasks' sizes that `build` needs.

    A user's default stands, except for `always`: their `outputs` may be an embedding's.
    """
    given, home = (
        getattr(build, "keywords", {}),
        getattr(getattr(build, "func", build), "__module__", "") or "",
    )
    ours = home.startswith("metacourse.")
    arguments, sizes = inspect.signature(build).parameters, tasks.model_sizes
    if ours and "moments" in arguments and isinstance(tasks, Classification):
        sizes = sizes | {"moments": tasks.moments}  # only now, since it reads every example
    return {
        name: sizes[name]
        for name, argument in arguments.items()
        if name in sizes and name not in given
        if name in always or ours or argument.default is argument.empty
    }
