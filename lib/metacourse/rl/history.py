"""What happened during MAML-TRPO."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING

import numpy as np

from metacourse.training.history import History, binned

if TYPE_CHECKING:
    from matplotlib.axes import Axes


@dataclass(repr=False)
class PolicyHistory(History):
    """`metric` is the mean return after adaptation, and `loss` is minus that."""

    initial_return: list[float] = field(default_factory=list)  # before adaptation
    kl: list[float] = field(default_factory=list)  # of the step taken; 0 if it was rejected
    pull: list[float] = field(default_factory=list)  # with an index: ‖λ∇P‖ / ‖∇S‖

    def latest(self) -> str:
        before = f", before adapting {np.mean(self.initial_return[-20:]):.3f}" if self else ""
        return super().latest() + before

    def _draw_more(self, ax: "Axes", prefix: str, color: str) -> None:
        curve = binned(self.initial_return)
        ax.plot(*curve, color=color, linestyle=":", label=f"{prefix}before adapting")
        ax.set_ylabel(self.metric_name)
