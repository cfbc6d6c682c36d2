"""Running code that is written for one task on a batch of tasks."""

import math
import warnings
from collections.abc import Callable, Iterator
from typing import Any

import torch
from torch import Tensor, nn
from torch.utils._pytree import tree_map

from metacourse.tasks import Episodes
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
        self, function: Callable[[Episodes], Any], learner: nn.Module, example: Episodes
    ) -> None:
        self.function = function
        self.device = example.query_y.device
        with unchanged(learner), seeded(0, self.device), torch.enable_grad():
            self._largest, self._total = _footprint(function, example.task(0))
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

    def most_tasks(self, cache_bytes: int = CACHE_BYTES, fewest: int = FEWEST_TASKS) -> int:
        """How many tasks to take at once."""
        if self.device.type == "cuda":
            memory = torch.cuda.get_device_properties(self.device).total_memory
            return max(1, memory // 4 // self._total)
        return max(1, min(max(fewest, cache_bytes // self._largest), MEMORY_BYTES // self._total))

    def chunks(self, episodes: Episodes, most: int | None = None) -> Iterator[Episodes]:
        """The batch in about equal parts of at most `most` tasks."""
        count = len(episodes.query_y)
        size = math.ceil(count / math.ceil(count / (most or self.most_tasks())))
        for start in range(0, count, size):
            yield episodes if size == count else episodes.task(slice(start, start + size))


def _footprint(function: Callable[[Episodes], Any], episode: Episodes) -> tuple[int, int]:
    """Bytes of the largest tensor that autograd keeps for one task, and of all of them."""
    sizes = {}

    def note(tensor: Tensor) -> Tensor:
        sizes[tensor.untyped_storage()] = tensor.nbytes
        return tensor.detach()

    with torch.autograd.graph.saved_tensors_hooks(note, lambda tensor: tensor):
        function(episode)
    return max([1, *sizes.values()]), 1 + sum(sizes.values())
