"""Generated stand-ins for search results, utterances and animals. They need no download."""

from functools import cache

import numpy as np

from metacourse.datasets.awa import ATTRIBUTES, CLASSES, Animals
from metacourse.datasets.clinc import Utterances
from metacourse.datasets.letor import Rows


def make_rows(requests: int = 800, features: int = 20, domains: int = 10) -> Rows:
    """Relevance is linear in the features, with weights that are partly a domain's own.

    A domain also skews each feature in its own way, by which k-means can find it.
    """
    rng = np.random.default_rng(0)
    query_ids = np.arange(requests).repeat(rng.integers(8, 25, requests))
    domain = query_ids % domains
    causes = rng.random((len(domain), features))
    weights = rng.normal(size=features) + 0.7 * rng.normal(size=(domains, features))
    relevance = ((causes - 0.5) * weights[domain]).sum(1) + rng.normal(size=len(domain))
    grades = np.digitize(relevance, np.quantile(relevance, [0.7, 0.9]))
    skews = np.exp(0.7 * rng.normal(size=(domains, features)))
    return Rows((causes ** skews[domain]).astype(np.float32), grades, query_ids)


def make_utterances(domains: int = 6, intents: int = 15, utterances: int = 60) -> Utterances:
    """Made-up words: some are an intent's, some its domain's, and the rest anyone's."""
    rng = np.random.default_rng(0)
    syllables = [first + second for first in "bdfgklmnprstvz" for second in "aeiou"]
    words = np.array(["".join(parts) for parts in rng.choice(syllables, (500, 3))])
    common, found = words[:40], {}
    for domain in range(domains):
        topical = rng.choice(words[40:], 60, replace=False)
        own = {}
        for _ in range(intents):
            keys = rng.choice(topical, 8, replace=False)
            drawn = [rng.choice(pool, (utterances, 7)) for pool in (keys, topical, common)]
            texts = np.choose(rng.choice(3, (utterances, 7), p=[0.42, 0.18, 0.4]), drawn)
            own[f"{keys[0]}_{keys[1]}"] = [" ".join(text) for text in texts]
        found[f"domain {domain + 1}"] = own
    return found


@cache
def make_animals(images: int = 60, features: int = 256) -> Animals:
    """A few hidden traits decide a class's attributes, and much of how its images look."""
    rng = np.random.default_rng(0)
    traits = rng.normal(size=(CLASSES, 8))
    attributes = traits @ rng.normal(size=(8, ATTRIBUTES)) + rng.normal(size=(CLASSES, ATTRIBUTES))
    labels = np.arange(CLASSES).repeat(images)
    looks = np.hstack([traits, 0.5 * rng.normal(size=(CLASSES, 8))])[labels]
    seen = (looks + 1.5 * rng.normal(size=looks.shape)) @ rng.normal(size=(16, features))
    seen += 2 * rng.normal(size=seen.shape)
    names = tuple(f"creature {number + 1}" for number in range(CLASSES))
    return Animals(names, attributes.astype(np.float32), seen.astype(np.float32), labels)
