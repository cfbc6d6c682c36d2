"""Finding, downloading and decoding data sets. Nothing here knows about episodes."""

from metacourse.datasets.awa import read_awa2
from metacourse.datasets.characters import Characters
from metacourse.datasets.clinc import fetch_clinc150, read_clinc150
from metacourse.datasets.download import DataUnavailable
from metacourse.datasets.folders import cache_folder, data_folder
from metacourse.datasets.glyphs import make_glyphs
from metacourse.datasets.omniglot import fetch_omniglot, read_omniglot

__all__ = [
    "Characters",
    "DataUnavailable",
    "cache_folder",
    "data_folder",
    "fetch_clinc150",
    "fetch_omniglot",
    "make_glyphs",
    "read_awa2",
    "read_clinc150",
    "read_omniglot",
]
