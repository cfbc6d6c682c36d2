"""Random draws on the CPU, from generators of their own, and their way to the device."""

import hashlib
from collections.abc import Sequence
from numbers import Integral

import numpy as np
import torch
from torch import Tensor

from metacourse.tasks.base import Seed


def _seed_parts(seed: Seed) -> list[int]:
    parts = seed if isinstance(seed, Sequence) else [seed]
    if not parts or not all(isinstance(part, Integral) and int(part) >= 0 for part in parts):
        raise ValueError(f"seed must be a non-negative integer or a tuple of them, not {seed!r}.")
    return [int(part) for part in parts]


def _hash(text: str) -> int:
    return int.from_bytes(hashlib.sha256(text.encode()).digest())


def seed_number(seed: Seed, stream: str = "") -> int:
    """A number that is unrelated to those of all other seeds and streams."""
    # Hashed, because NumPy gives the seeds 7 and (7, 0) the same numbers.
    return _hash(f"{_seed_parts(seed)}{stream}")


def generator(seed: Seed, stream: str = "") -> np.random.Generator:
    return np.random.default_rng(seed_number(seed, stream))


def stable_order(names: Sequence[str], seed: Seed = 0) -> np.ndarray:
    """Positions that shuffle `names` in the same way on every machine and library version."""
    prefix = _seed_parts(seed)
    return np.array(sorted(range(len(names)), key=lambda i: _hash(f"{prefix}{names[i]}")))


def draw_distinct(rng: np.random.Generator, sizes: np.ndarray, count: int) -> np.ndarray:
    """For each of `sizes`, `count` different numbers below it, in random order, on a new last axis.

    Floyd's algorithm: unlike a shuffle, it costs the same however large the sizes are.
    """
    tops = np.add.outer(np.arange(-count, 0), sizes)
    picks = rng.integers(tops + 1)
    for step in range(1, count):
        taken = (picks[:step] == picks[step]).any(axis=0)
        np.copyto(picks[step], tops[step], where=taken)
    return rng.permuted(np.moveaxis(picks, 0, -1), axis=-1)


def send(array: np.ndarray, device: torch.device) -> Tensor:
    """`array` as a tensor on `device`, without waiting for the work queued on a CUDA device."""
    tensor = torch.from_numpy(np.ascontiguousarray(array))
    return tensor.to(device, non_blocking=device.type == "cuda")
