"""Checks for chapter 1, few-shot tasks."""

import math

import numpy as np
import torch

from metacourse.course.exercise import Answer, checker, expect, require
from metacourse.intervals import half_width


@checker("pick-drawings")
def check_pick_drawings(pick_drawings: Answer) -> None:
    for available, shots, queries in [(20, 3, 5), (6, 1, 2)]:
        seen_in_support, seen_in_query = set(), set()
        for _ in range(300):
            result = pick_drawings(available, shots, queries)
            require(
                len(result) == 2, "Return two things: the support's positions and the queries'."
            )
            support, query = (torch.as_tensor(part).tolist() for part in result)
            sizes = len(support), len(query)
            require(
                sizes == (shots, queries), "Return `shots` positions, then `queries` positions."
            )
            require(
                not set(support) & set(query),
                "A drawing is in both the support set and the queries, so the answer leaks.",
            )
            require(len(set(support + query)) == shots + queries, "One drawing was picked twice.")
            seen_in_support.update(support)
            seen_in_query.update(query)
        require(
            seen_in_support == seen_in_query == set(range(available)),
            "Choose at random: any position from 0 to `available` - 1 can be in either half.",
        )


@checker("class-means")
def check_class_means(adapt_by_means: Answer) -> None:
    support_x = torch.tensor([[0.0, 0.0], [3.0, 3.0], [2.0, 0.0], [5.0, 5.0], [1.0, -3.0]])
    query_x = torch.tensor([[1.0, 0.0], [4.0, 8.0], [-2.0, 3.0]])
    predictor = adapt_by_means(support_x, torch.tensor([1, 0, 1, 0, 2]))
    require(callable(predictor), "Return a function of the queries, such as a lambda.")
    distances = torch.cdist(query_x, torch.tensor([[4.0, 4.0], [1.0, 0.0], [1.0, -3.0]]))
    mistakes = {
        "The nearest class needs the largest logit: use minus the distance.": distances,
        "That picks the same class, but use the distance itself, not its square.": -(distances**2),
        "Give each query a row, and each label a column.": -distances.T,
    }
    expect(predictor(query_x), -distances, mistakes)


@checker("interval")
def check_interval(interval: Answer) -> None:
    for count in (400, 900):
        values = np.random.default_rng(count).integers(6, size=count) / 5
        _expect_half_width(interval(values), values, {})


@checker("paired-interval")
def check_paired_interval(paired_interval: Answer) -> None:
    rng = np.random.default_rng(0)
    first = rng.integers(1, 5, size=400) / 5
    second = first + rng.choice([-0.2, 0, 0.2], size=400, p=[0.1, 0.6, 0.3])
    own = [half_width(first), half_width(second)]
    mistakes = {
        "That treats the scores as independent. Subtract episode by episode first.": math.hypot(
            *own
        ),
        "Adding the two intervals ignores the pairing. Subtract the scores first.": sum(own),
        "Keep the sign of each difference.": half_width(abs(first - second)),
    }
    _expect_half_width(paired_interval(first, second), first - second, mistakes)


def _expect_half_width(result: float, values: np.ndarray, mistakes: dict[str, float]) -> None:
    right, root = half_width(values), len(values) ** 0.5
    mistakes = mistakes | {
        "That is the spread of single episodes. Divide by the root of their number.": right * root,
        "That is one standard error, a 68% interval. Multiply by 1.96.": right / 1.96,
        "Divide by the square root of n, not by n.": right / root,
        "That is the whole width. Return half of it.": 2 * right,
    }
    for message, mistaken in mistakes.items():
        require(not math.isclose(result, mistaken, rel_tol=0.03), message)
    # Loose enough for 1.96, for 2 and for Student's t.
    require(math.isclose(result, right, rel_tol=0.03), f"Expected {right:.4f}, not {result:.4f}.")
