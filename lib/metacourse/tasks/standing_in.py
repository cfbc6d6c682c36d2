"""A chapter's choice between a real data set and its built-in stand-in."""

from collections.abc import Callable

from metacourse.datasets import DataUnavailable

_failed: set[str] = set()  # this process tries no further download of these


def real_or_stand_in(
    read: Callable[[bool], object], name: str, credit: str, stand_in: str
) -> tuple[bool, str]:
    """Whether `read(may_download)` works, and the line that tells the reader which is used."""
    try:
        read(name not in _failed)
    except DataUnavailable as error:
        _failed.add(name)
        return False, f"Using {stand_in}: {error.reason}. Try `metacourse download {name}`."
    return True, f"Using {credit}."
