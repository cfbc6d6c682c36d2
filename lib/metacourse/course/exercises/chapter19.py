"""Checks for chapter 19, do the claims hold?"""

import math

import numpy as np
from scipy import stats

from metacourse.course.exercise import Answer, checker, expect


@checker("paired-gain")
def check_paired_gain(paired_gain: Answer) -> None:
    method, baseline = np.array([91.0, 88.5, 93.0, 90.0]), np.array([90.0, 88.0, 91.5, 89.8])
    gain, root = (method - baseline).mean(), math.sqrt(len(method))
    t, spread = stats.t.ppf(0.975, len(method) - 1), (method - baseline).std(ddof=1)
    apart = math.hypot(method.std(ddof=1), baseline.std(ddof=1))
    width = t * spread / root
    mistakes = {
        "Subtract the baseline from the method.": (-gain, width),
        "1.96 is for many values. A few seeds need Student's t.": (gain, 1.96 * spread / root),
        "NumPy's `std` needs `ddof=1` for a sample.": (gain, width * math.sqrt(3 / 4)),
        "That treats the runs as unrelated. Subtract first.": (gain, t * apart / root),
        "n values have n − 1 degrees of freedom.": (gain, stats.t.ppf(0.975, 4) * spread / root),
        "Leave 2.5% in each tail.": (gain, stats.t.ppf(0.95, 3) * spread / root),
    }
    expect(paired_gain(method, baseline), (gain, width), mistakes, tolerance=1e-3)


@checker("verdict")
def check_verdict(verdict: Answer) -> None:
    cases = [
        (4, 3, 2, "holds", "smaller", "The interval, 1 to 5, reaches the claim of 4."),
        (4, 6, 1, "holds", "smaller", "A gain that is above the claim supports it."),
        (4, 1, 0.5, "smaller", "holds", "The interval, 0.5 to 1.5, stays below the claim of 4."),
        (4, 1, 2, "not found", "undecided", "The interval, −1 to 3, rules out the claim of 4."),
        (4, -3, 1, "not found", "smaller", "A sure loss is no smaller gain."),
        (4, 1, 5, "undecided", "not found", "The interval, −4 to 6, holds both 0 and the claim."),
    ]
    for claimed, gain, width, right, wrong, message in cases:
        expect(verdict(claimed, gain, width), right, {message: wrong})
