"""Checks of what users pass as settings. Each error names the setting."""

import math
from collections.abc import Iterable
from difflib import get_close_matches
from numbers import Integral, Real
from typing import TypeVar

Option = TypeVar("Option")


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


def one_of(name: str, value: Option, *options: Option) -> Option:
    if value not in options:
        raise ValueError(f"{name} must be {' or '.join(map(repr, options))}, not {value!r}.")
    return value


def check_names(given: Iterable[str], known: Iterable[str], what: str) -> None:
    """Refuse a name that is not known, and suggest the one that was meant."""
    known = list(known)
    for name in given:
        if name not in known:
            close = get_close_matches(str(name).lower(), lowered := [k.lower() for k in known], 1)
            advice = f"Choose from {', '.join(known)}."
            if close:
                advice = f"Did you mean {known[lowered.index(close[0])]!r}?"
            raise ValueError(f"Unknown {what}: {name!r}. {advice}")


def _integer(name: str, count: object, least: int, wanted: str) -> int:
    if isinstance(count, bool) or not isinstance(count, Integral) or int(count) < least:
        raise ValueError(f"{name} must be {wanted}, not {count!r}.")
    return int(count)
