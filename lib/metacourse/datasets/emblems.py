"""Generated colour images, as a stand-in for photos. They need no download."""

from functools import lru_cache

import numpy as np

from metacourse.datasets.photos import Photos

CLASSES, IMAGES = 100, 40


@lru_cache(maxsize=2)
def make_emblems(size: int = 42) -> Photos:
    """A class is an outline, two colours and a pattern of stripes.

    Each image of it has its own place, size, turn and light, on a blotchy background of its own.
    """
    rng = np.random.default_rng(0)
    y, x = np.mgrid[-1 : 1 : size * 1j, -1 : 1 : size * 1j].astype(np.float32)
    images = np.empty((CLASSES, IMAGES, 3, size, size), np.uint8)

    def each(low: float, high: float, channels: int = 1) -> np.ndarray:
        return rng.uniform(low, high, (IMAGES, channels, 1, 1)).astype(np.float32)

    for own in images:
        lobes, depth, stripes = int(rng.integers(2, 7)), rng.uniform(0.1, 0.45), rng.uniform(0, 14)
        colours = rng.uniform(0.1, 0.9, (2, 3, 1, 1)).astype(np.float32)
        across, down = x - each(-0.3, 0.3), y - each(-0.3, 0.3)
        radius = np.hypot(across, down) / each(0.45, 0.75)
        angle = np.arctan2(down, across) + each(0, 2 * np.pi)
        inside = (8 * (1 + depth * np.cos(lobes * angle) - radius)).clip(0, 1)
        band = (0.5 + 2 * np.sin(stripes * radius * np.cos(angle))).clip(0, 1)
        emblem = band * colours[0] + (1 - band) * colours[1] + each(-0.12, 0.12, 3)
        waves = np.sin(each(-5, 5) * x + each(0, 6)) * np.sin(each(-5, 5) * y + each(0, 6))
        background = each(0.25, 0.75, 3) + each(-0.25, 0.25, 3) * waves
        lit = (inside * emblem + (1 - inside) * background) * each(0.7, 1.2)
        own[:] = 255 * lit.clip(0, 1)
    names = tuple(f"emblem {number + 1}" for number in range(CLASSES))
    return Photos(names, images.reshape(-1, 3, size, size), np.full(CLASSES, IMAGES), np.array([]))
