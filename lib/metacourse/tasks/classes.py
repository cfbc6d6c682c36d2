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

    def first(self, count: int) -> "Classes":
        """The first `count` classes, sharing this object's memory."""
        sizes = self.sizes[:count]
        return Classes(self.examples[: sizes.sum()], sizes, self.ids[:count], self.names[:count])

    def select(self, positions: np.ndarray) -> "Classes":
        """A copy of the classes at `positions`, in their present order."""
        keep = np.isin(np.arange(len(self)), positions)
        names = tuple(self.names[position] for position in np.flatnonzero(keep))
        return Classes(
            self.examples[keep.repeat(self.sizes)], self.sizes[keep], self.ids[keep], names
        )
