"""How well scores order the graded candidates of a request. Candidates are on the last axis."""

import math
from functools import partial
from typing import Any

import numpy as np
import torch
from torch import Tensor

from metacourse.checks import one_of, positive
from metacourse.tasks.base import Metric

PADDING = -1  # the grade of a place that holds no candidate


def ndcg(
    scores: Any,
    grades: Any,
    k: int | None = None,
    *,
    query_ids: Any = None,
    gain: str = "exponential",
    discount: str = "log",
    empty: float = math.nan,
) -> Tensor:
    """Normalised discounted cumulative gain of the top `k`, for each request.

    The gain is 2^grade − 1, the discount 1 / log₂(1 + rank), and tied scores count as the mean
    over their orders.

    Args:
        query_ids: For flat rows of many requests. The result follows the sorted ids.
        gain: Or "linear", the grade itself, as in scikit-learn.
        discount: Or "letor", which is 1 at ranks 1 and 2, and then 1 / log₂ rank.
        empty: The value of a request without a relevant candidate: 0 in scikit-learn and LETOR,
            and 1 in XGBoost.
    """
    scores, grades = _alike(scores, grades)
    if query_ids is not None:
        each = partial(ndcg, k=k, gain=gain, discount=discount, empty=empty)
        return _by_request(each, scores, grades, np.asarray(query_ids))
    worth, weights = gains(grades, gain).to(scores), discounts(scores, k, discount)
    found = (worth * _shared_among_ties(weights, scores, grades)).sum(-1)
    return torch.where((best := ideal(worth, weights)) > 0, found / best, empty)


def top_accuracy(scores: Any, grades: Any) -> Tensor:
    """Whether the best-scored candidate has the highest grade; among ties, the chance of that."""
    scores, grades = _alike(scores, grades)
    return ndcg(scores, torch.where(grades < 0, PADDING, grades == grades.amax(-1, True)), 1)


def gains(grades: Tensor, kind: str = "exponential") -> Tensor:
    grades = grades.clamp(min=0)
    return grades if one_of("gain", kind, "exponential", "linear") == "linear" else 2.0**grades - 1


def discounts(scores: Tensor, k: int | None = None, kind: str = "log") -> Tensor:
    """The weight of each rank."""
    ranks = torch.arange(1, scores.shape[-1] + 1, dtype=scores.dtype, device=scores.device)
    bases = ranks + 1 if one_of("discount", kind, "log", "letor") == "log" else ranks.clamp(min=2)
    return (ranks <= (math.inf if k is None else positive("k", k))) / bases.log2()


def ideal(worth: Tensor, weights: Tensor) -> Tensor:
    return (worth.sort(-1, descending=True).values * weights).sum(-1)


def _shared_among_ties(weights: Tensor, scores: Tensor, grades: Tensor) -> Tensor:
    """Each candidate's mean weight over the ranks that its score could take."""
    keys = torch.where(grades < 0, math.inf, -scores.nan_to_num()).contiguous()
    ordered = keys.sort(-1).values
    first, last = (torch.searchsorted(ordered, keys, right=right) for right in (False, True))
    sums = torch.cat([weights.new_zeros(1), weights.cumsum(0)])
    shared = (sums[last] - sums[first]) / (last - first)
    return torch.where(scores.isnan() & (grades >= 0), math.nan, shared)


def _alike(scores: Any, grades: Any) -> tuple[Tensor, Tensor]:
    if not isinstance(scores, Tensor) or not scores.is_floating_point():
        scores = _tensor(scores).double()
    grades = _tensor(grades).to(scores.device)
    if scores.shape != grades.shape or not scores.ndim or not scores.shape[-1]:
        raise ValueError(
            "Ranking needs one score for each candidate's grade, but the scores have shape "
            f"{tuple(scores.shape)} and the grades {tuple(grades.shape)}."
        )
    # Ties take differences of summed discounts, which half precision would round away.
    return scores.detach().to(torch.promote_types(scores.dtype, torch.float32)), grades


def _tensor(values: Any) -> Tensor:
    return values if isinstance(values, Tensor) else torch.from_numpy(np.array(values))


def _by_request(measure: Any, scores: Tensor, grades: Tensor, query_ids: np.ndarray) -> Tensor:
    if query_ids.shape != scores.shape or scores.ndim != 1:
        raise ValueError("With query_ids, scores, grades and ids are flat and equally long.")
    order = np.argsort(query_ids, kind="stable")
    _, starts, sizes = np.unique(query_ids[order], return_index=True, return_counts=True)
    values, widths = scores.new_empty(len(sizes)), 2 ** np.ceil(np.log2(sizes)).astype(int)
    for width in np.unique(widths):  # requests of like length together, so padding at most doubles
        chosen = np.flatnonzero(widths == width)
        places = padded_rows(starts[chosen], sizes[chosen], width)
        rows, real = (torch.from_numpy(x).to(scores.device) for x in (order[places], places >= 0))
        values[chosen] = measure(scores[rows], grades[rows].double().where(real, PADDING))
    return values


def padded_rows(starts: np.ndarray, sizes: np.ndarray, width: int) -> np.ndarray:
    """The rows of each request on a new last axis, and then −1."""
    places = np.arange(width)
    return np.where(places < sizes[..., None], starts[..., None] + places, -1)


def _mean_ndcg(scores: Tensor, grades: Tensor, k: int) -> Tensor:
    return ndcg(scores, grades, k).mean()


def _mean_top_accuracy(scores: Tensor, grades: Tensor) -> Tensor:
    return top_accuracy(scores, grades).mean()


def ndcg_at(k: int) -> Metric:
    return Metric(f"NDCG@{positive('k', k)}", partial(_mean_ndcg, k=k), is_fraction=True)


TOP_ACCURACY = Metric("top-intent accuracy", _mean_top_accuracy, is_fraction=True)
