"""What a search found."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from metacourse.learners import Learner
from metacourse.tasks import Metric

if TYPE_CHECKING:
    from pandas import DataFrame


@dataclass
class Trial:
    """One meta-epoch: a model that was built, trained and scored. A score is NaN if it diverged."""

    number: int
    choices: dict[str, Any]
    explored: bool  # whether the opening actions were drawn by lot
    scales: list[dict[str, float]] = field(default_factory=list)  # for each epoch
    scores: list[float] = field(default_factory=list)  # likewise, on the first half of the queries
    sizes: list[int] = field(default_factory=list)  # likewise, how many numbers the model holds
    best_epoch: int = 0
    score: float = math.nan  # of the best epoch, on the second half
    reward: float = math.nan  # that, with any penalty for size
    beliefs: dict[str, list[float]] = field(default_factory=dict)  # π, averaged over the epochs

    @property
    def size(self) -> int:
        return self.sizes[self.best_epoch]


def best_of(trials: list[Trial]) -> Trial:
    """The earliest wins a tie."""
    return max(trials, key=lambda t: t.reward if math.isfinite(t.reward) else -math.inf)


@dataclass(repr=False)
class SearchResult:
    learner: Learner  # of the best trial at its best epoch
    trials: list[Trial]
    space: dict[str, list[Any]]
    scales: list[float]
    metric: Metric
    data: str
    _replay: Callable[[dict[str, Any], list[dict[str, float]], int], Iterator[Learner]]

    @property
    def best(self) -> Trial:
        return best_of(self.trials)

    @property
    def front(self) -> list[Trial]:
        """From small to large, the trials that score better than every smaller one."""
        sign, front = 1 if self.metric.rises else -1, list[Trial]()
        finished = [trial for trial in self.trials if math.isfinite(trial.reward)]
        for trial in sorted(finished, key=lambda each: (each.size, -sign * each.score)):
            if not front or sign * trial.score > sign * front[-1].score:
                front.append(trial)
        return front

    def replay(self, trial: Trial) -> list[Learner]:
        """Train it again, and give the learner after each epoch. Only the best one was kept."""
        return list(self._replay(trial.choices, trial.scales, trial.number))

    def table(self) -> "DataFrame":
        """A row for each trial."""
        import pandas as pd  # slow to import

        names = "explored", "best_epoch", "size", "score", "reward"
        choices = pd.DataFrame([trial.choices for trial in self.trials])
        outcomes = pd.DataFrame([{name: getattr(t, name) for name in names} for t in self.trials])
        return choices.rename(columns={name: f"{name} chosen" for name in names}).join(outcomes)

    def __repr__(self) -> str:
        best = self.best
        score = f"{best.score:.1%}" if self.metric.is_fraction else f"{best.score:.3g}"
        choices = ", ".join(f"{name}={value}" for name, value in best.choices.items())
        return (
            f"Best of {len(self.trials)} trials: {choices}, {best.best_epoch + 1} epochs, "
            f"{best.size:,} numbers. It was chosen for its {self.metric.name} of {score} on "
            f"{self.data}, so expect less on a test."
        )
