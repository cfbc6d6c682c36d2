"""A result with its interval, its data and its protocol."""

import math
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from metacourse.intervals import amount, half_width
from metacourse.tasks import Metric
from metacourse.training.calibration import Calibration


@dataclass(frozen=True, eq=False)
class Score:
    """One value for each episode. `a - b` is the paired difference on shared episodes."""

    values: np.ndarray
    metric: Metric
    data: str
    protocol: str
    modes: tuple[str, ...]  # such as "inductive" or "after 1 update": one, or two in a difference
    episodes: dict[str, Any]  # equal exactly when the episodes were the same
    calibration: Calibration | None = None  # in classification
    unit: str = "episodes"  # what each value scores

    @property
    def mean(self) -> float:
        return float(self.values.mean())

    @property
    def half_width(self) -> float:
        """Of the 95% interval. It covers the choice of episodes, not of the training seed."""
        return half_width(self.values)

    @property
    def worst_tenth(self) -> float:
        """The mean of the worst tenth of the episodes."""
        ordered = np.sort(self.values)[:: 1 if self.metric.rises else -1]
        return float(ordered[: math.ceil(len(ordered) / 10)].mean())

    def __sub__(self, other: "Score") -> "Score":
        if not isinstance(other, Score):
            return NotImplemented
        if self.episodes != other.episodes:
            raise ValueError(
                "A paired difference needs the same episodes: evaluate both learners with the "
                "same tasks and the same arguments."
            )
        values, modes = self.values - other.values, self.modes + other.modes
        return replace(self, values=values, modes=modes, calibration=None)

    def __repr__(self) -> str:
        paired = len(self.modes) > 1
        value = amount(self.mean, self.half_width, self.metric.is_fraction, "+" if paired else "")
        if self.metric.is_fraction:
            value += " points" if paired else "%"
        return (
            f"{'paired difference in ' if paired else ''}{self.metric.name} {value} "
            f"(95% interval, {len(self.values):,} {self.unit}; {self.data}; {self.protocol}; "
            f"{' minus '.join(dict.fromkeys(self.modes))})"
        )
