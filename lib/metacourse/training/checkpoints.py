"""Saving a learner, and building it again."""

from typing import Any

from torch import Tensor, nn

from metacourse.devices import Device, choose_device
from metacourse.learners.losses import Loss
from metacourse.shipped import shipped_file
from metacourse.training import files
from metacourse.training.description import Storable, describe, outline
from metacourse.training.files import CheckpointError, PathLike


def save(learner: Storable, path: PathLike) -> None:
    """Store the learner's weights, its settings and how it was trained."""
    if not isinstance(learner, Storable):
        raise TypeError(
            "save takes a learner, such as mc.MAML(model), or a policy, not "
            f"{type(learner).__name__}."
        )
    files.write(path, *pack(learner))


def load(
    path: PathLike,
    model: nn.Module | None = None,
    *,
    loss: Loss | None = None,
    device: Device | None = None,
) -> Any:
    """The learner or policy in a file made by `save`, or by `meta_train(checkpoint=...)`.

    Built-in classes are rebuilt by name. A file holds no code, so pass in what is your own: a
    `model` (or a whole learner), which receives the weights, and a `loss`.
    """
    target = choose_device(device)
    tensors, description = files.read(path)
    if isinstance(model, Storable):
        learner = model
        if _without_own(describe(learner)) != _without_own(description["learner"]):
            raise CheckpointError(
                f"The checkpoint {path} is of {description['learner']}, not of {describe(learner)}."
            )
    else:
        given = {
            name: part for name, part in (("model", model), ("loss", loss)) if part is not None
        }
        learner = _rebuild(path, description, given)
    restore(learner, path, tensors, description)
    for name, weight in learner.named_parameters():
        weight.requires_grad_(name not in description["frozen"])
    return learner.to(target).eval()


def pretrained(name: str, *, device: Device | None = None) -> Any:
    """One of "omniglot-maml", "omniglot-entropy", "characters" and "navigation-maml"."""
    return load(shipped_file("checkpoints", name, "pretrained learner"), device=device)


def pack(learner: Storable) -> tuple[dict[str, Tensor], dict[str, Any]]:
    """The learner's share of a checkpoint."""
    return learner.state_dict(prefix="learner."), {
        "learner": describe(learner),
        "frozen": frozen_names(learner),
        "provenance": learner.provenance,
    }


def frozen_names(learner: Storable) -> list[str]:
    return [name for name, weight in learner.named_parameters() if not weight.requires_grad]


def restore(
    learner: Storable, path: PathLike, tensors: dict[str, Tensor], description: dict[str, Any]
) -> None:
    """Give the learner the stored weights: all of them, or after an error none."""
    prefix = "learner."
    stored = {
        name.removeprefix(prefix): x for name, x in tensors.items() if name.startswith(prefix)
    }
    current = learner.state_dict()

    def form(tensor: Tensor | None, name: str) -> str:
        if tensor is None:
            return "absent"
        empty = name in current and current[name].is_meta  # then it takes the file's precision
        return f"{tuple(tensor.shape)}" if empty else f"{tensor.dtype} {tuple(tensor.shape)}"

    for name in sorted(stored.keys() | current.keys()):
        there, here = form(stored.get(name), name), form(current.get(name), name)
        if there != here:
            raise CheckpointError(
                f"The checkpoint {path} is for another model: {name} is {there} in the file "
                f"and {here} in this one."
            )
    for assign in (False, True):  # assigning would untie the weights of a user's model
        part = {name: x for name, x in stored.items() if current[name].is_meta == assign}
        learner.load_state_dict(part, strict=False, assign=assign)
    learner.provenance = description["provenance"]


def _without_own(description: Any) -> Any:
    """Users may rename their own classes."""
    if not isinstance(description, dict):
        return description
    return {name: _without_own(part) for name, part in description.items() if name != "own"}


def _rebuild(path: PathLike, description: dict[str, Any], given: dict[str, Any]) -> Any:
    try:
        stored = description["learner"]
        parts = {"model": stored} if "own" in stored else stored["settings"]
        for name, part in parts.items():
            if isinstance(part, dict) and "own" in part and (part is stored or name not in given):
                raise CheckpointError(
                    f"The checkpoint {path} was made with your own {part['own']}, and holds no "
                    f"code. Pass one in: mc.load(path, {name}=...)."
                )
        return outline(stored, **given)
    except (KeyError, TypeError) as error:
        raise CheckpointError(
            f"The checkpoint {path} describes nothing that this metacourse can build ({error})."
        ) from error
