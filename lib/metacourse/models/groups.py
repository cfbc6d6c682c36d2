"""Dividing any module's trainable parameters into named groups."""

from collections.abc import Mapping, Sequence

import numpy as np
from torch import Tensor, nn

MOST_GROUPS = 6
CONTAINERS = nn.Sequential, nn.ModuleList, nn.ModuleDict, nn.ParameterList, nn.ParameterDict

# Names of layers or parameters, each a group; or several under a name of your own.
Grouping = Sequence[str] | Mapping[str, Sequence[str]]


def parameter_groups(
    model: nn.Module, groups: Grouping | None = None, frozen_too: bool = False
) -> dict[str, list[Tensor]]:
    """By default one for each part of the model, or for each entry of a part that is a list.

    Where that makes more than six, neighbours are joined. With `groups`, what none of them names
    forms the group "rest".
    """
    weights = {name: w for name, w in model.named_parameters() if w.requires_grad or frozen_too}
    found: dict[str, list[Tensor]] = {}
    if groups is None:
        for name, weight in weights.items():
            first, *deeper = name.split(".")
            opened = isinstance(getattr(model, first), CONTAINERS)
            found.setdefault(f"{first}.{deeper[0]}" if opened else first, []).append(weight)
        runs = np.array_split([*found], min(MOST_GROUPS, len(found))) if found else []
        return {
            " to ".join(dict.fromkeys(run[[0, -1]])): [w for key in run for w in found[key]]
            for run in runs
        }
    homes = _homes(groups)
    for prefix in homes:
        if not any(_within(name, prefix) for name in weights):
            raise ValueError(
                f"groups names {prefix!r}, which has no trainable parameter. The model's parts are "
                f"{', '.join(parameter_groups(model))}."
            )
    for name, weight in weights.items():
        closest = max((p for p in homes if _within(name, p)), key=len, default="")
        found.setdefault(homes.get(closest, "rest"), []).append(weight)
    return found


def _homes(groups: Grouping) -> dict[str, str]:
    def listed(names: Sequence[str]) -> Sequence[str]:
        return [names] if isinstance(names, str) else names

    if isinstance(groups, Mapping):
        return {prefix: group for group, prefixes in groups.items() for prefix in listed(prefixes)}
    return {prefix: prefix for prefix in listed(groups)}


def _within(name: str, prefix: str) -> bool:
    return f"{name}.".startswith(f"{prefix}.")
