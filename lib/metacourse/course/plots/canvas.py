"""What every figure starts from."""

from typing import Any

import numpy as np
import torch
from matplotlib.axes import Axes
from matplotlib.figure import Figure


def array(values: Any) -> np.ndarray:
    """A tensor from any device, or anything like an array, as a NumPy array."""
    return torch.as_tensor(values).detach().cpu().numpy()


def plain(text: str) -> str:
    """`text`, which matplotlib will not read as a formula."""
    return text.replace("$", r"\$")


def quick_axes(
    height: float, left: float = 0.09, right: float = 0.98, bottom: float = 0.14, top: float = 0.9
) -> tuple[Figure, Axes]:
    """One pair of axes at fixed margins. Automatic layout would double a widget's redraw time."""
    figure = Figure(figsize=(7, height))
    figure.set_layout_engine("none")
    return figure, figure.add_axes((left, bottom, right - left, top - bottom))
