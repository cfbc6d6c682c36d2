"""The rewards: scores on fixed validation episodes, whose queries are cut in two."""

from collections.abc import Hashable
from typing import Any

import torch
from torch import Tensor
from torch.utils._pytree import tree_map

from metacourse.checks import positive
from metacourse.devices import bring_to
from metacourse.learners import Learner
from metacourse.tasks import Episodes, Tasks
from metacourse.training.evaluation import measure
from metacourse.training.fit import check_fit, check_tasks
from metacourse.training.isolation import seeded, unchanged
from metacourse.training.mapping import TaskMap, chunks

FEWEST_FOR_VMAP = 3


class Judge:
    """The first half of the queries picks a trial's best epoch, and the second ranks trials."""

    def __init__(self, tasks: Tasks, episodes: int | None, seed: int, device: torch.device) -> None:
        check_tasks(tasks)
        self.tasks, self._seed = tasks, seed
        episodes = max(2, len(getattr(tasks, "domains", ()))) if episodes is None else episodes
        drawn = tasks.to(device).sample(positive("validation_episodes", episodes), (seed, 0, 0, 2))
        if drawn.query_y.shape[1] < 2:
            raise ValueError("A search halves the validation queries, so it needs at least two.")

        def half(part: int) -> Episodes:
            x, y = tree_map(lambda q: q.chunk(2, 1)[part], (drawn.query_x, drawn.query_y))
            return drawn._replace(query_x=x, query_y=y)

        self._halves = half(0), half(1)
        self._maps: dict[Hashable, TaskMap] = {}

    def score(self, learner: Learner, design: Hashable, half: int) -> float:
        """NaN if it diverged. Learners of one `design` are mapped over the episodes alike."""
        self._learner, episodes = learner, bring_to(learner, self._halves[half])
        with unchanged(learner), seeded(self._seed, episodes.query_y.device), torch.no_grad():
            if design not in self._maps:
                check_fit(learner, self.tasks, episodes)
                self._maps[design] = TaskMap(self._one, learner, episodes, self.tasks.ways)
                self._maps[design].vectorised &= len(episodes.query_y) >= FEWEST_FOR_VMAP
            over_tasks = self._maps[design]
            parts = [over_tasks(chunk) for chunk in chunks(episodes, over_tasks.most_tasks())]
        value = torch.cat(parts).mean()
        return value.where(value.isfinite(), torch.nan).item()

    def _one(self, episode: Episodes) -> Tensor:
        predictions = self._learner.adapt(episode.support_x, episode.support_y)(episode.query_x)
        return measure(self.tasks.metric, predictions, episode.query_y)

    def describe(self) -> dict[str, Any]:
        count = len(self._halves[0].query_y)
        return self.tasks.describe() | {"episodes": count, "metric": self.tasks.metric.name}
