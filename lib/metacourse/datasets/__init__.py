"""Finding, downloading and decoding data sets. Nothing here knows about episodes."""

from metacourse.datasets.characters import Characters
from metacourse.datasets.download import DataUnavailable
from metacourse.datasets.folders import cache_folder, data_folder
from metacourse.datasets.glyphs import make_glyphs
from metacourse.datasets.omniglot import fetch_omniglot, read_omniglot

__all__ = [
    "Characters",
    "DataUnavailable",
    "cache_folder",
    "data_folder",
    "fetch_omniglot",
    "make_glyphs",
    "read_omniglot",
]
