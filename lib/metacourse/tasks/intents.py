"""Ranking an assistant's candidate intents: a stand-in for the GRE-METL paper's private data."""

from functools import cache
from typing import Any

import numpy as np

from metacourse.datasets.clinc import read_clinc150
from metacourse.datasets.generated import make_utterances
from metacourse.tasks.base import Splits
from metacourse.tasks.domains import split_domains
from metacourse.tasks.grades import TOP_ACCURACY
from metacourse.tasks.requests import Requests
from metacourse.tasks.standing_in import real_or_stand_in
from metacourse.tasks.upstream import ATTRIBUTES, CANDIDATES, SEMANTIC, Shortlists, make_shortlists

DOMAINS = ("auto_and_commute", "banking", "home", "kitchen_and_dining", "travel", "work")
NAME = "CLINC150 with simulated user state"
STAND_IN = "built-in utterances (stand-in for CLINC150)"


class Intents(Splits):
    """Splits that also show the `shortlists` behind them, with their texts."""

    shortlists: Shortlists


def intents(
    shots: int = 5, queries: int = 30, *, split: int = 0, train_requests: int | None = None
) -> Intents:
    """Real requests from six domains of CLINC150, three for training and two for the test.

    Each has six candidate intents, with 12 features from weak text models and 110 simulated
    attributes of the user. `split` and `train_requests` are as in `ranking`.
    """
    return _tasks(_real(), NAME, shots, queries, split, train_requests)


def generated_intents(
    shots: int = 5, queries: int = 30, *, split: int = 0, train_requests: int | None = None
) -> Intents:
    """Like `intents`, but on made-up words, which need no download."""
    name = f"{STAND_IN} with simulated user state"
    return _tasks(_generated(), name, shots, queries, split, train_requests)


def intents_or_generated(*sizes: int, **options: Any) -> Intents:
    """`intents` if CLINC150 can be read or downloaded, else `generated_intents`. Prints which."""
    credit = "CLINC150 (Larson and others 2019), with simulated user state"
    real, note = real_or_stand_in(read_clinc150, "clinc150", credit, STAND_IN)
    splits = (intents if real else generated_intents)(*sizes, **options)
    print(note)
    return splits


@cache
def _real() -> Shortlists:
    utterances = read_clinc150()
    return make_shortlists({domain: utterances[domain] for domain in DOMAINS})


@cache
def _generated() -> Shortlists:
    return make_shortlists(make_utterances())


def _tasks(
    lists: Shortlists, name: str, shots: int, queries: int, split: int, train_requests: int | None
) -> Intents:
    sizes = np.full(len(lists.texts), CANDIDATES)
    requests = Requests(lists.features.reshape(sizes.sum(), -1), lists.grades.ravel(), sizes)
    members = {
        str(each): np.flatnonzero(lists.domains == each) for each in np.unique(lists.domains)
    }
    settings: dict[str, Any] = {"shots": shots, "queries": queries, "metrics": [TOP_ACCURACY]}
    settings["groups"] = [SEMANTIC, ATTRIBUTES]
    splits = Intents(*split_domains(requests, members, split, train_requests, name, **settings))
    splits.shortlists = lists
    return splits
