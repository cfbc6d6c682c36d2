"""The memory that one task takes: the bytes of its largest tensor, and of all that coexist."""

from collections.abc import Callable
from typing import Any
from weakref import WeakKeyDictionary

import torch
from torch import Tensor
from torch.overrides import TorchFunctionMode

from metacourse.tasks import Episodes


def kept_for_gradients(function: Callable[[Episodes], Any], episode: Episodes) -> tuple[int, int]:
    sizes = {}

    def note(tensor: Tensor) -> Tensor:
        sizes[tensor.untyped_storage()] = tensor.nbytes
        return tensor.detach()

    with torch.autograd.graph.saved_tensors_hooks(note, lambda tensor: tensor):
        function(episode)
    return max([1, *sizes.values()]), 1 + sum(sizes.values())


def alive_at_once(function: Callable[[Episodes], Any], episode: Episodes) -> tuple[int, int]:
    """Without a meta-gradient, each inner step frees what the last one made."""
    with _Watcher() as watcher:
        function(episode)
    return watcher.largest, watcher.peak


class _Watcher(TorchFunctionMode):
    def __init__(self) -> None:
        super().__init__()
        self.largest = self.peak = 1
        self._alive: WeakKeyDictionary[Any, int] = WeakKeyDictionary()

    def __torch_function__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        result = func(*args, **kwargs or {})
        if isinstance(result, Tensor) and torch._C._has_storage(result):
            self._alive.setdefault(result.untyped_storage(), result.nbytes)
            self.largest = max(self.largest, self._alive[result.untyped_storage()])
            self.peak = max(self.peak, sum(self._alive.values()))
        return result
