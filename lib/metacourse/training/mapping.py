"""Running code that is written for one task on a batch of tasks."""

import math
import warnings
from collections.abc import Callable, Iterator
from operator import itemgetter
from typing import Any

import torch
from torch import nn
from torch.utils._pytree import tree_leaves, tree_map

from metacourse.learners.labels import known_ways
from metacourse.tasks import Episodes
from metacourse.training.footprint import alive_at_once, kept_for_gradients
from metacourse.training.isolation import seeded, unchanged

# On a CPU, chunks are fastest when their largest tensor about fits the cache.
CACHE_BYTES = 10 * 2**20
MEMORY_BYTES = 500 * 2**20
FEWEST_TASKS = 4  # in smaller chunks, Python's overhead outweighs the cache


class TaskMap:
    """Maps `function` over tasks: by vmap where it allows that, otherwise by a plain loop.

    It first tries one task of `example` without vmap. That gives mistakes a readable traceback,
    and shows how much memory a task takes.
    """

    def __init__(
        self,
        function: Callable[[Episodes], Any],
        learner: nn.Module,
        example: Episodes,
        ways: int | None = None,
        training: bool = True,
    ) -> None:
        self.function = known_ways(ways)(function)
        self.device = example.query_y.device
        with unchanged(learner), seeded(0, self.device), torch.set_grad_enabled(training):
            footprint = kept_for_gradients if training else alive_at_once
            self._largest, self._total = footprint(self.function, example.task(0))
            self.vectorised = True
            try:
                with warnings.catch_warnings():
                    # vmap would loop over an operation that it lacks, and warn at every step.
                    warnings.filterwarnings("error", "There is a performance drop")
                    self(example.task(slice(1)))
            except (RuntimeError, UserWarning):
                self.vectorised = False

    def __call__(self, episodes: Episodes) -> Any:
        """The function's results, with a leading task axis."""
        if self.vectorised:
            return torch.func.vmap(self.function, randomness="different")(episodes)
        results = [self.function(episodes.task(i)) for i in range(len(episodes.query_y))]
        return tree_map(lambda *parts: torch.stack(parts), *results)

    @property
    def fitting_memory(self) -> int:
        """How many tasks may be in memory together."""
        if self.device.type == "cuda":
            return torch.cuda.get_device_properties(self.device).total_memory // 4 // self._total
        return MEMORY_BYTES // self._total

    def most_tasks(self, cache_bytes: int = CACHE_BYTES, fewest: int = FEWEST_TASKS) -> int:
        """How many tasks to take at once."""
        if self.device.type == "cuda":
            return max(1, self.fitting_memory)
        return max(1, min(max(fewest, cache_bytes // self._largest), self.fitting_memory))

    def fits(self, count: int) -> bool:
        return count <= self.fitting_memory


def chunks(batch: Any, most: int) -> Iterator[Any]:
    """Episodes, and any per-task tensors, in about equal parts of at most `most` tasks."""
    count = len(tree_leaves(batch)[0])
    size = math.ceil(count / math.ceil(count / most))
    for start in range(0, count, size):
        yield batch if size == count else tree_map(itemgetter(slice(start, start + size)), batch)
