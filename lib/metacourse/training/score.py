"""A result with its interval, its data and its protocol."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from metacourse.intervals import half_width
from metacourse.tasks import Metric


@dataclass(frozen=True, eq=False)
class Score:
    """One value for each episode. `a - b` is the paired difference on shared episodes."""

    values: np.ndarray
    metric: Metric
    data: str
    protocol: str
    modes: tuple[str, ...]  # "inductive" or "transductive": one, or two in a difference
    episodes: dict[str, Any]  # equal exactly when the episodes were the same

    @property
    def mean(self) -> float:
        return float(self.values.mean())

    @property
    def half_width(self) -> float:
        """Of the 95% interval. It covers the choice of episodes, not of the training seed."""
        return half_width(self.values)

    def __sub__(self, other: "Score") -> "Score":
        if not isinstance(other, Score):
            return NotImplemented
        if self.episodes != other.episodes:
            raise ValueError(
                "A paired difference needs the same episodes: evaluate both learners with the "
                "same tasks, episodes= and seed=."
            )
        return replace(self, values=self.values - other.values, modes=self.modes + other.modes)

    def __repr__(self) -> str:
        paired = len(self.modes) > 1
        sign = "+" if paired else ""
        if self.metric.is_fraction:
            unit = " points" if paired else "%"
            amount = f"{100 * self.mean:{sign}.1f} ± {100 * self.half_width:.1f}{unit}"
        else:
            amount = f"{self.mean:{sign}.3g} ± {self.half_width:.2g}"
        return (
            f"{'paired difference in ' if paired else ''}{self.metric.name} {amount} "
            f"(95% interval, {len(self.values):,} episodes; {self.data}; {self.protocol}; "
            f"{' minus '.join(dict.fromkeys(self.modes))})"
        )
