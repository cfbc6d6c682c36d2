"""Checks of the numbers that users pass as settings. Each error names the setting."""

import math
from numbers import Integral, Real


def positive(name: str, count: object) -> int:
    """`count` as a plain int of at least 1."""
    return _integer(name, count, 1, "a positive integer")


def whole(name: str, count: object) -> int:
    """`count` as a plain int of at least 0."""
    return _integer(name, count, 0, "an integer, 0 or more")


def non_negative(name: str, value: object) -> float:
    """`value` as a plain, finite float of at least 0."""
    if not isinstance(value, Real) or not 0 <= float(value) < math.inf:
        raise ValueError(f"{name} must be a finite number, 0 or more, not {value!r}.")
    return float(value)


def share(name: str, value: object) -> float:
    """`value` as a plain float from 0 to 1."""
    if not isinstance(value, Real) or not 0 <= float(value) <= 1:
        raise ValueError(f"{name} must be a number from 0 to 1, not {value!r}.")
    return float(value)


def _integer(name: str, count: object, least: int, wanted: str) -> int:
    if isinstance(count, bool) or not isinstance(count, Integral) or int(count) < least:
        raise ValueError(f"{name} must be {wanted}, not {count!r}.")
    return int(count)
