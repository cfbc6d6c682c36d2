"""The form that every set of drawn characters takes."""

from dataclasses import dataclass

import numpy as np

DRAWINGS = 20
SIDE = 28


@dataclass(frozen=True, eq=False)  # compared by identity, so that it can key a cache
class Characters:
    """Named characters, each drawn 20 times."""

    names: tuple[str, ...]
    drawings: np.ndarray  # characters × 20 × 28 × 28, uint8, ink 255 and paper 0
