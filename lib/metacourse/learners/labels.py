"""A support set's labels as a table, whose width is the number of ways."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

import torch
from torch import Tensor

_ways: ContextVar[int | None] = ContextVar("ways", default=None)


@contextmanager
def known_ways(ways: int | None) -> Iterator[None]:
    """Spares `one_hot` a look at the labels' values, which neither vmap nor a trace allows."""
    token = _ways.set(ways)
    try:
        yield
    finally:
        _ways.reset(token)


def one_hot(labels: Tensor, ways: int | None = None) -> Tensor:
    """Examples × ways, true where the example is of that class. By default, up to the top label."""
    if labels.ndim != 1 or not len(labels):
        raise ValueError(
            f"This learner needs one class label for each example, not shape {tuple(labels.shape)}."
        )
    if (known := _ways.get()) is None:
        known = int(labels.max()) + 1
        if (odd := labels[(labels < 0) | (labels % 1 != 0)]).numel():
            raise ValueError(f"Labels are whole numbers that count from 0, but one is {odd[0]:g}.")
    if ways is not None and known > ways:
        raise ValueError(f"This learner was built for {ways} ways, but the task has {known}.")
    return labels[:, None] == torch.arange(ways or known, device=labels.device)


def by_class(scores: Tensor, members: Tensor) -> Tensor:
    """Queries × examples as queries × examples × ways, with −∞ outside each example's class."""
    return scores[..., None].where(members > 0, -torch.inf)
