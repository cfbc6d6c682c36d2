"""What happened during meta-training."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np

if TYPE_CHECKING:
    from matplotlib.axes import Axes


def binned(values: list[float], most: int = 50) -> tuple[list[float], list[float]]:
    """A curve of one value a step, averaged in up to `most` bins: steps from 1, and means."""
    bins = np.array_split(np.arange(len(values)), min(most, len(values))) if values else []
    curve = np.array(values)
    return [steps.mean() + 1 for steps in bins], [curve[steps].mean() for steps in bins]


@dataclass(repr=False)
class History:
    """Means over each step's tasks, after adaptation, and the scores on validation."""

    metric_name: str
    data: str
    objective: list[float] = field(default_factory=list)  # with the regularizer's term
    loss: list[float] = field(default_factory=list)  # on the queries
    metric: list[float] = field(default_factory=list)
    validation_steps: list[int] = field(default_factory=list)
    validation: list[float] = field(default_factory=list)
    validation_half_width: list[float] = field(default_factory=list)
    # With `Inequality` only. Watch both: an index also falls when every task gets worse.
    index: list[float] = field(default_factory=list)
    initial_loss: list[float] = field(default_factory=list)

    def __len__(self) -> int:
        return len(self.loss)

    def __repr__(self) -> str:
        return (
            f"History({len(self):,} steps on {self.data}{': ' if self.loss else ''}{self.latest()})"
        )

    def latest(self) -> str:
        """The metric over the last 20 steps, and on the last validation, in words."""
        words = f"{self.metric_name} {np.mean(self.metric[-20:]):.3f}" if self.metric else ""
        return words + (f", validation {self.validation[-1]:.3f}" if self.validation else "")

    def plot(
        self, ax: "Axes | None" = None, label: str | None = None, color: str | None = None
    ) -> "Axes":
        """Draw the training metric, averaged in up to 50 bins, and validation with its interval."""
        import matplotlib.pyplot as plt

        ax = ax or plt.subplots()[1]
        prefix = f"{label}, " if label else ""
        (line,) = ax.plot(*binned(self.metric), color=color, label=f"{prefix}training")
        if self.validation:
            ax.errorbar(
                self.validation_steps,
                self.validation,
                self.validation_half_width,
                fmt="o",
                markerfacecolor="white",
                color=line.get_color(),
                label=f"{prefix}validation (95% interval)",
            )
        ax.set(xlabel="meta-training step", ylabel=f"{self.metric_name} after adaptation")
        self._draw_more(ax, prefix, line.get_color())
        ax.set_title(f"Meta-training on {self.data.removesuffix(', train')}", parse_math=False)
        for text in ax.legend().get_texts():
            text.set_parse_math(False)
        return ax

    def _draw_more(self, ax: "Axes", prefix: str, color: Any) -> None:
        """For histories that hold further curves."""
