"""Checks for chapter 1, few-shot tasks."""

import numpy as np
import torch

from metacourse.course.exercise import Answer, checker, expect, require


@checker("pick-drawings")
def check_pick_drawings(pick_drawings: Answer) -> None:
    supports = set()
    for _ in range(50):
        result = pick_drawings(20, 3, 5)
        require(len(result) == 2, "Return two things: the support's positions and the queries'.")
        support, query = (torch.as_tensor(part).tolist() for part in result)
        require((len(support), len(query)) == (3, 5), "Return `shots` positions, then `queries`.")
        require(set(support + query) <= set(range(20)), "Positions run from 0 to `available` - 1.")
        require(
            not set(support) & set(query),
            "A drawing is in both the support set and the queries, so the answer leaks.",
        )
        require(len(set(support + query)) == 8, "One drawing was picked twice.")
        supports.add(tuple(support))
    require(len(supports) > 1, "The choice must be random, but every call gave the same one.")


@checker("interval")
def check_interval(interval: Answer) -> None:
    for count in (400, 900):
        values = np.random.default_rng(count).integers(6, size=count) / 5
        spread = values.std(ddof=1)
        mistakes = {
            "That is the spread of single episodes. Divide by the root of their number.": (
                1.96 * spread
            ),
            "That is one standard error, a 68% interval. Multiply by 1.96.": spread / count**0.5,
            "Divide by the square root of n, not by n.": 1.96 * spread / count,
            "That is the whole width. Return half of it.": 2 * 1.96 * spread / count**0.5,
        }
        expect(interval(values), 1.96 * spread / count**0.5, mistakes, tolerance=3e-4)


@checker("paired-interval")
def check_paired_interval(paired_interval: Answer) -> None:
    rng = np.random.default_rng(0)
    first = rng.integers(1, 5, size=400) / 5
    second = first + rng.choice([-0.2, 0, 0.2], size=400, p=[0.1, 0.6, 0.3])
    own = [1.96 * values.std(ddof=1) / 20 for values in (first, second)]
    mistakes = {
        "That treats the scores as independent. Subtract episode by episode first.": np.hypot(*own),
        "Adding the two intervals ignores the pairing. Subtract the scores first.": sum(own),
        "Subtract the scores, not their intervals.": own[0] - own[1],
    }
    expected = 1.96 * (first - second).std(ddof=1) / 20
    expect(paired_interval(first, second), expected, mistakes, tolerance=3e-4)
