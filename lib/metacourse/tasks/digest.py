"""A short hash by which one set of examples is told from another."""

import hashlib

import numpy as np


def digest_of(form: str, *arrays: np.ndarray) -> str:
    """`form` says what the bytes do not, such as a shape."""
    digest = hashlib.sha256(form.encode())
    for array in arrays:
        digest.update(np.ascontiguousarray(array).data)
    return digest.hexdigest()[:16]
