"""Ranking tasks from rows of features and grades: LETOR's, your own, or generated ones."""

import os
from pathlib import Path
from typing import Any

import numpy as np

from metacourse.checks import positive
from metacourse.datasets.generated import make_rows
from metacourse.datasets.letor import NAMED_SETS, find_letor, read_letor
from metacourse.tasks.base import Splits
from metacourse.tasks.clusters import cluster
from metacourse.tasks.domains import split_domains
from metacourse.tasks.grades import ndcg_at
from metacourse.tasks.requests import gather


def ranking(
    features: Any,
    grades: Any,
    query_ids: Any,
    shots: int = 5,
    queries: int = 30,
    *,
    domains: Any = 10,
    split: int = 0,
    k: int = 5,
    rescale: bool = True,
    keep_order: bool = False,
    groups: list[int] | None = None,
    train_requests: int | None = None,
    name: str = "your requests",
) -> Splits:
    """Episodes of `shots` + `queries` requests from one domain, scored by NDCG@k.

    Requests without a relevant candidate have no NDCG, and are left out.

    Args:
        domains: Each row's domain, or the most domains that k-means may form.
        split: Decides which domains are for training, validation and the test.
        rescale: Stretch each feature to [0, 1] within each request, as LETOR's files have it.
        keep_order: Files are often sorted by grade, which a model of whole lists could read
            off. So candidates are shuffled, unless you know that their order is fair to use.
        groups: The widths of the feature groups, for a `DualEncoder`.
        train_requests: Keep only so many of each training domain.
    """
    everything = gather(features, grades, query_ids, rescale)
    everything = everything if keep_order else everything.shuffled()
    if groups is not None and sum(groups) != (width := everything.features.shape[1]):
        raise ValueError(f"groups must add up to the {width} features, unlike {groups}.")
    usable = np.flatnonzero(everything.each(np.maximum, everything.grades) > 0)
    requests = everything.select(usable)
    note = f"{len(usable):,} of {len(everything):,} requests have a relevant candidate"
    if np.ndim(domains) == 0:
        needed = positive("shots", shots) + positive("queries", queries)
        numbers, silhouette = cluster(requests, positive("domains", domains), needed)
        labels = np.char.add("cluster ", (numbers + 1).astype(str))
        note += f"; {numbers.max() + 1} domains by k-means, silhouette {silhouette:.2f}"
    else:
        labels = _domain_of_each(np.asarray(query_ids), np.asarray(domains, str))[usable]
    members = {str(label): np.flatnonzero(labels == label) for label in np.unique(labels)}
    settings: dict[str, Any] = {"shots": shots, "queries": queries, "groups": groups}
    settings["metrics"] = [ndcg_at(each) for each in dict.fromkeys([k, 1])]
    return split_domains(requests, members, split, train_requests, f"{name} ({note})", **settings)


def letor(
    source: str | os.PathLike[str] = "MQ2008", shots: int = 5, queries: int = 30, **options: Any
) -> Splits:
    """`ranking` on "MQ2007" or "MQ2008" from the data folder, or on what `read_letor` reads."""
    path = find_letor(str(source)) if source in NAMED_SETS else Path(source)
    options.setdefault("name", path.stem)
    return ranking(*read_letor(path), shots, queries, **options)


def generated_results(shots: int = 5, queries: int = 30, **options: Any) -> Splits:
    """Like `letor`, but on generated search results."""
    options.setdefault("name", "built-in search results, a stand-in for MQ2008")
    return ranking(*make_rows(), shots, queries, **options)


def _domain_of_each(query_ids: np.ndarray, domains: np.ndarray) -> np.ndarray:
    if domains.shape != query_ids.shape:
        raise ValueError(f"domains must be a number, or one for each of {len(query_ids):,} rows.")
    _, first, request = np.unique(query_ids, return_index=True, return_inverse=True)
    if (differs := domains != domains[first][request]).any():
        raise ValueError(f"The rows of query {query_ids[differs][0]} lie in several domains.")
    return domains[first]
