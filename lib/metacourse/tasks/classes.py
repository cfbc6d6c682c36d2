"""Examples grouped by class: what classification episodes are drawn from."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from metacourse.tasks.digest import digest_of


@dataclass(frozen=True, eq=False)
class Classes:
    """Some classes of a data set. `examples` holds all of the first class, then the second..."""

    examples: np.ndarray  # uint8 stands for pixels, which are scaled to 0..1 only when drawn
    sizes: np.ndarray  # how many examples each class has
    ids: np.ndarray  # each class's number in the whole data set
    names: tuple[str, ...]

    def __len__(self) -> int:
        return len(self.names)

    @cached_property
    def starts(self) -> np.ndarray:
        """The row of each class's first example."""
        return np.cumsum(self.sizes) - self.sizes

    @cached_property
    def digest(self) -> str:
        """A hash of the contents, computed once."""
        form = f"{self.examples.dtype}{self.examples.shape}"
        return digest_of(form, self.examples, self.sizes, self.ids)

    @cached_property
    def moments(self) -> tuple[list[float], list[float]]:
        """Each feature's mean and standard deviation, as episodes show it."""
        unit = 255 if self.examples.dtype == np.uint8 else 1
        centre, spread = (f(self.examples, 0, np.float64) / unit for f in (np.mean, np.std))
        return np.ravel(centre).tolist(), np.ravel(spread).tolist()

    def first(self, count: int) -> "Classes":
        """The first `count` classes, sharing this object's memory."""
        sizes = self.sizes[:count]
        return Classes(self.examples[: sizes.sum()], sizes, self.ids[:count], self.names[:count])

    def select(self, positions: np.ndarray) -> "Classes":
        """The classes at `positions`, in their present order. Neighbours are not copied."""
        keep = np.isin(np.arange(len(self)), positions)
        chosen, rows = np.flatnonzero(keep), keep.repeat(self.sizes)
        start, count = rows.argmax(), rows.sum()
        together = rows[start : start + count].all()
        examples = self.examples[start : start + count] if together else self.examples[rows]
        names = tuple(self.names[position] for position in chosen)
        return Classes(examples, self.sizes[keep], self.ids[keep], names)
