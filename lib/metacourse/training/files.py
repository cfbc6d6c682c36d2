"""The checkpoint file: safetensors, with a JSON description and a checksum in its header."""

import hashlib
import json
import os
from pathlib import Path
from typing import Any

import safetensors
import safetensors.torch
import torch
from torch import Tensor

from metacourse.atomic import write_atomically
from metacourse.version import __version__

FORMAT = 1
PathLike = str | os.PathLike[str]


class CheckpointError(ValueError):
    """A checkpoint is damaged, is not one of ours, or does not suit what it is loaded into."""


def cannot_resume(path: Path, difference: str) -> CheckpointError:
    return CheckpointError(
        f"Cannot resume from {path}: {difference}. The file is untouched; "
        "use the same settings, or another checkpoint= path."
    )


def write(path: PathLike, tensors: dict[str, Tensor], description: dict[str, Any]) -> None:
    """Replace the file in one step, so that it is never half written."""
    # Copies, because safetensors refuses tied weights.
    tensors = {
        name: tensor.detach().to("cpu", copy=True).contiguous() for name, tensor in tensors.items()
    }
    text = json.dumps({"format": FORMAT, "library": __version__, **description})
    header = {"metacourse": text, "sha256": _checksum(tensors, text)}
    write_atomically(Path(path).expanduser(), safetensors.torch.save(tensors, header))


def read(path: PathLike) -> tuple[dict[str, Tensor], dict[str, Any]]:
    """The tensors and the description. Nothing in the file is ever run."""
    path = Path(path).expanduser()
    if not path.is_file():
        raise FileNotFoundError(f"There is no checkpoint file at {path}.")
    try:
        with safetensors.safe_open(path, "pt") as file:
            header = file.metadata() or {}
            if "metacourse" not in header:
                raise CheckpointError(f"{path} holds tensors, but is not a metacourse checkpoint.")
            tensors = {name: file.get_tensor(name).clone() for name in file.keys()}  # noqa: SIM118
        description = json.loads(header["metacourse"])
        version = int(description["format"])
    except CheckpointError:
        raise
    except (safetensors.SafetensorError, ValueError, KeyError, TypeError) as error:
        raise CheckpointError(
            f"{path} is damaged, or is not a metacourse checkpoint ({error}). "
            "Files made by torch.save are not read, because reading them can run code."
        ) from error
    if version > FORMAT:
        raise CheckpointError(
            f"{path} is a checkpoint of format {version}, and this metacourse reads up to "
            f"{FORMAT}. Upgrade metacourse."
        )
    if header.get("sha256") != _checksum(tensors, header["metacourse"]):
        raise CheckpointError(f"The checkpoint {path} is damaged: its checksum does not match.")
    return tensors, description


def _checksum(tensors: dict[str, Tensor], text: str) -> str:
    digest = hashlib.sha256(text.encode())
    for name, tensor in sorted(tensors.items()):
        digest.update(f"{name}{tensor.dtype}{list(tensor.shape)}".encode())
        digest.update(tensor.flatten().view(torch.uint8).numpy().data)
    return digest.hexdigest()
