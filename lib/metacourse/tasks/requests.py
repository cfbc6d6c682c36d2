"""Requests with their graded candidates: what ranking episodes are drawn from."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import torch
from torch import Tensor

from metacourse.datasets.letor import MOST_GRADE
from metacourse.tasks.digest import digest_of
from metacourse.tasks.grades import PADDING, padded_rows
from metacourse.tasks.sampling import generator

MOST_CANDIDATES = 5000  # of one request; the large public sets have up to 1,251


@dataclass(frozen=True, eq=False)
class Requests:
    """`features` and `grades` hold all rows of the first request, then those of the second..."""

    features: np.ndarray
    grades: np.ndarray
    sizes: np.ndarray  # how many candidates each request has

    def __len__(self) -> int:
        return len(self.sizes)

    @cached_property
    def starts(self) -> np.ndarray:
        return np.cumsum(self.sizes) - self.sizes

    @cached_property
    def digest(self) -> str:
        return digest_of(f"{self.features.shape}", self.features, self.grades, self.sizes)

    def each(self, reduction: np.ufunc, values: np.ndarray) -> np.ndarray:
        """`values`, one for each row, reduced to one for each request."""
        return reduction.reduceat(values, self.starts)

    def select(self, positions: np.ndarray) -> "Requests":
        sizes = self.sizes[positions]
        rows = np.arange(sizes.sum()) + (self.starts[positions] - sizes.cumsum() + sizes).repeat(
            sizes
        )
        return Requests(self.features[rows], self.grades[rows], sizes)

    def shuffled(self) -> "Requests":
        """With each request's candidates in a fixed random order."""
        owners = np.arange(len(self)).repeat(self.sizes)
        rows = np.lexsort((generator(0, "candidates").random(len(owners)), owners))
        return Requests(self.features[rows], self.grades[rows], self.sizes)

    def with_padding_row(self) -> tuple[Tensor, Tensor]:
        """The features and grades, and as row −1 what fills a short request up."""
        features, grades = np.pad(self.features, ((0, 1), (0, 0))), np.append(self.grades, PADDING)
        return torch.from_numpy(features), torch.from_numpy(grades)


def gather(features: Any, grades: Any, query_ids: Any, rescale: bool) -> Requests:
    """Rows in any order as requests, in the order of their sorted ids."""
    features = features.toarray() if hasattr(features, "toarray") else features  # sparse
    x, y, ids = np.asarray(features, np.float32), np.asarray(grades), np.asarray(query_ids)
    if x.ndim != 2 or not x.size or not y.shape == ids.shape == x.shape[:1]:
        raise ValueError(
            "Ranking needs features of shape rows × numbers, and a grade and a query id for each "
            f"row, but the shapes are {x.shape}, {y.shape} and {ids.shape}."
        )
    if not np.isfinite(x).all():
        raise ValueError(f"Row {np.isfinite(x).all(1).argmin()} has a NaN or infinite feature.")
    if (odd := ~np.isin(y, np.arange(MOST_GRADE + 1))).any():
        raise ValueError(f"A grade is a whole number from 0 to {MOST_GRADE}, not {y[odd][0]}.")
    names, sizes = np.unique(ids, return_counts=True)
    if sizes.max() > MOST_CANDIDATES:
        raise ValueError(
            f"Query {names[sizes.argmax()]} has {sizes.max():,} candidates, and the limit is "
            f"{MOST_CANDIDATES:,}."
        )
    order = np.argsort(ids, kind="stable")
    requests = Requests(x := x[order], y[order].astype(np.int64), sizes)
    if rescale:
        x -= requests.each(np.minimum, x).repeat(sizes, 0)
        spans = requests.each(np.maximum, x)
        x /= np.where(spans > 0, spans, 1).repeat(sizes, 0)
    return requests


def pad(features: Any, grades: Any, query_ids: Any, rescale: bool = True) -> tuple[Tensor, Tensor]:
    """Rows as a ranker takes them: requests × candidates × features, and the grades to match.

    Requests follow their sorted ids, and candidates keep their order. Short requests are filled
    up with features of 0 and grades of −1. `rescale` is as in `mc.tasks.ranking`.
    """
    requests = gather(features, grades, query_ids, rescale)
    rows = padded_rows(requests.starts, requests.sizes, requests.sizes.max())
    x, y = requests.with_padding_row()
    return x[rows], y[rows]
