"""N-way K-shot episodes, drawn from any labelled examples."""

import copy
from typing import Any, Literal, Self, get_args

import numpy as np
import torch
from torch import Tensor

from metacourse.checks import one_of, positive
from metacourse.tasks.base import ACCURACY, Episodes, Seed, Splits, Tasks
from metacourse.tasks.classes import Classes
from metacourse.tasks.sampling import draw_distinct, generator, send, stable_order

Labels = Literal["shuffled", "fixed"]


class Classification(Tasks):
    """Episodes of `ways` classes, with `shots` support and `queries` query examples of each.

    The support set is ordered by label. The queries are shuffled, so position tells nothing.
    With "shuffled" labels a class gets a new label in each episode; with "fixed" labels it
    keeps one for ever, which a model can memorise.
    """

    metric = ACCURACY
    ways: int

    def __init__(
        self, classes: Classes, ways: int, shots: int, queries: int, labels: Labels, name: str
    ) -> None:
        self.ways = self.drawn = positive("ways", ways)
        self.shots = positive("shots", shots)
        self.queries = positive("queries", queries)
        self.labels: Labels = one_of("labels", labels, *get_args(Labels))
        self.name = name
        self._classes = classes
        self._check_sizes()
        self._examples = torch.from_numpy(classes.examples)
        if labels == "fixed":
            # Dealt like cards: label 0 gets deck[0], deck[ways], deck[2 * ways] and so on.
            self._deck = stable_order([str(number) for number in classes.ids])
            self._dealt = np.bincount(np.arange(len(classes)) % self.ways)

    @property
    def class_names(self) -> dict[int, str]:
        """The name of each class here, by the number that it has in `Episodes.classes`."""
        return dict(zip(self._classes.ids.tolist(), self._classes.names, strict=True))

    @property
    def moments(self) -> tuple[list[float], list[float]]:
        """Each feature's mean and standard deviation over these classes, for `ScaledMLP`."""
        return self._classes.moments

    @property
    def model_sizes(self) -> dict[str, Any]:
        sizes = {"shots": self.shots, "classes": int(self._classes.ids.max()) + 1}
        match self._examples.shape[1:]:
            case (inputs,):
                sizes |= {"inputs": inputs, "outputs": self.ways}
            case (channels, height, width) if height == width:
                sizes |= {"channels": channels, "size": height}
        return super().model_sizes | sizes

    def sample(self, count: int, seed: Seed = 0) -> Episodes:
        count, rng = positive("count", count), generator(seed)
        chosen = self._draw_classes(rng, count)  # tasks × ways
        picks = draw_distinct(rng, self._classes.sizes[chosen], self.shots + self.queries)
        rows = self._classes.starts[chosen][..., None] + picks  # tasks × ways × (shots + queries)

        support_rows = rows[..., : self.shots].reshape(count, -1)
        support_labels = np.tile(np.arange(self.drawn).repeat(self.shots), (count, 1))
        order = rng.permuted(np.tile(np.arange(self.drawn * self.queries), (count, 1)), axis=1)
        query_rows = np.take_along_axis(rows[..., self.shots :].reshape(count, -1), order, axis=1)

        device = self._examples.device
        return Episodes(
            support_x=self._gather(support_rows),
            support_y=send(support_labels, device),
            query_x=self._gather(query_rows),
            query_y=send(order // self.queries, device),
            classes=send(self._classes.ids[chosen], device),
        )

    def to(self, device: torch.device | str) -> Self:
        moved = copy.copy(self)
        moved._examples = self._examples.to(device)
        return moved

    def describe(self) -> dict[str, Any]:
        return {
            "kind": "classification",
            "ways": self.ways,
            "shots": self.shots,
            "queries": self.queries,
            "labels": self.labels,
            "classes": len(self._classes),
            "digest": self._classes.digest,
        }

    def resized(
        self, ways: int | None = None, shots: int | None = None, queries: int | None = None
    ) -> Self:
        """The same classes in episodes of another size, such as more shots to train Reptile on."""
        given = zip((ways, shots, queries), (self.ways, self.shots, self.queries), strict=True)
        ways, shots, queries = (old if new is None else new for new, old in given)
        tasks = copy.copy(self)  # which keeps a subclass
        Classification.__init__(tasks, self._classes, ways, shots, queries, self.labels, self.name)
        tasks._examples = self._examples
        return tasks

    def split(self, validation: float = 0.2, test: float = 0.2, seed: Seed = 0) -> Splits:
        """Divide the classes at random. A size is a fraction below 1, or a number of classes.

        The rest is for training. Validation and test episodes always have shuffled labels.
        """
        total = len(self._classes)
        held_out = [
            _class_count("test", test, total),
            _class_count("validation", validation, total),
        ]
        if min(total - sum(held_out), *held_out) < self.ways:
            raise ValueError(
                f"Each split needs {self.ways} classes for {self.ways}-way episodes, but "
                f"{held_out[1]} for validation and {held_out[0]} for test leave "
                f"{max(total - sum(held_out), 0)} of the {total} in {self.name} for training. "
                "Choose other sizes or fewer ways."
            )
        parts = np.split(stable_order(self._classes.names, seed), np.cumsum(held_out))
        classes = [self._classes.select(positions) for positions in reversed(parts)]
        splits = make_splits(classes, self.ways, self.shots, self.queries, self.labels, self.name)
        return Splits(*(tasks.to(self._examples.device) for tasks in splits))

    def _check_sizes(self) -> None:
        sizes, needed = self._classes.sizes, self.shots + self.queries
        if self.ways > len(sizes):
            raise ValueError(
                f"{self.ways}-way episodes need {self.ways} classes, but there are only "
                f"{len(sizes)} in {self.name}."
            )
        if short := np.count_nonzero(sizes < needed):
            others = f" ({short} classes have too few)" if short > 1 else ""
            raise ValueError(
                f"shots={self.shots} and queries={self.queries} need {needed} examples of each "
                f"class, but class {self._classes.names[sizes.argmin()]!r} in {self.name} has "
                f"only {sizes.min()}{others}."
            )

    def _draw_classes(self, rng: np.random.Generator, count: int) -> np.ndarray:
        if self.labels == "shuffled":
            return draw_distinct(rng, np.full(count, len(self._classes)), self.drawn)
        rounds = rng.integers(self._dealt, size=(count, self.ways))
        return self._deck[rounds * self.ways + np.arange(self.ways)]

    def _gather(self, rows: np.ndarray) -> Tensor:
        x = self._examples.index_select(0, send(rows.ravel(), self._examples.device))
        if x.dtype == torch.uint8:
            x = x.float().mul_(1 / 255)
        return x.unflatten(0, rows.shape)


def make_splits(
    classes: list[Classes], ways: int, shots: int, queries: int, labels: Labels, name: str
) -> Splits:
    """Tasks over train, validation and test classes. Only training labels can be fixed."""
    train, validation, test = classes
    note = " with fixed labels" if labels == "fixed" else ""
    return Splits(
        Classification(train, ways, shots, queries, labels, f"{name}, train{note}"),
        Classification(validation, ways, shots, queries, "shuffled", f"{name}, validation"),
        Classification(test, ways, shots, queries, "shuffled", f"{name}, test"),
    )


def _class_count(name: str, size: float, total: int) -> int:
    if isinstance(size, float) and 0 < size < 1:
        return round(size * total)
    return positive(f"{name}, unless a fraction between 0 and 1,", size)
