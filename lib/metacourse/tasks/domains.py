"""Few-shot ranking: an episode is a few requests of one domain."""

import copy
from collections.abc import Sequence
from typing import Any, Self

import numpy as np
import torch

from metacourse.checks import positive, whole
from metacourse.tasks.base import Episodes, Metric, Seed, Splits, Tasks
from metacourse.tasks.grades import padded_rows
from metacourse.tasks.requests import Requests
from metacourse.tasks.sampling import draw_distinct, generator, send, stable_order

Domains = dict[str, np.ndarray]  # each one's positions among the requests


class Ranking(Tasks):
    """Inputs are requests × candidates × features, and targets the candidates' grades.

    Every request is padded to the longest, with features of 0 and grades of −1. The episodes of a
    batch take the domains in turn.
    """

    ways = None

    def __init__(
        self,
        requests: Requests,
        domains: Domains,
        ids: Sequence[int],
        shots: int,
        queries: int,
        metrics: Sequence[Metric],
        name: str,
        groups: Sequence[int] | None = None,
    ) -> None:
        self.shots, self.queries = positive("shots", shots), positive("queries", queries)
        self.metric, *self.other_metrics = metrics
        self.name, self.domains = name, {key: len(own) for key, own in domains.items()}
        self.groups = [*map(int, requests.features.shape[1:] if groups is None else groups)]
        for domain, count in self.domains.items():
            if count < shots + queries:
                raise ValueError(
                    f"shots={shots} and queries={queries} need {shots + queries} requests with a "
                    f"relevant candidate in each domain, but {domain!r} in {name} has {count}."
                )
        self._requests = requests.select(np.concatenate([*domains.values()]))
        self.padded = bool(np.ptp(self._requests.sizes))
        self._ids, self._counts = np.array(ids), np.array([*self.domains.values()])
        self._features, self._grades = self._requests.with_padding_row()

    @property
    def model_sizes(self) -> dict[str, Any]:
        return {"inputs": sum(self.groups), "groups": self.groups}

    @property
    def protocol(self) -> str:
        return f"{self.shots} requests to adapt on, {self.queries} to rank"

    def sample(self, count: int, seed: Seed = 0) -> Episodes:
        rng, requests, device = generator(seed), self._requests, self._grades.device
        chosen = np.resize(rng.permutation(len(self._ids)), positive("count", count))
        picks = self._draw_requests(rng, chosen)
        rows = padded_rows(requests.starts[picks], requests.sizes[picks], requests.sizes.max())
        support, query = (send(part, device) for part in np.split(rows, [self.shots], 1))
        x, y, ids = self._features, self._grades, send(self._ids[chosen, None], device)
        return Episodes(x[support], y[support], x[query], y[query], ids)

    def _draw_requests(self, rng: np.random.Generator, chosen: np.ndarray) -> np.ndarray:
        """Each domain is cut in two at random. The queries' last half comes from its last part.

        So throughout a batch, the two halves that a search scores on share no request.
        """
        late, counts = self.queries // 2, self._counts
        early = self.shots + self.queries - late
        cuts = (early + (counts - early - late) // 2)[chosen]
        first = draw_distinct(rng, cuts, early)
        last = cuts[:, None] + draw_distinct(rng, counts[chosen] - cuts, late)
        starts = counts.cumsum() - counts
        order = np.concatenate([*map(rng.permutation, counts)]) + starts.repeat(counts)
        return order[starts[chosen, None] + np.hstack([first, last])]

    def to(self, device: torch.device | str) -> Self:
        moved = copy.copy(self)
        moved._features, moved._grades = self._features.to(device), self._grades.to(device)
        return moved

    def describe(self) -> dict[str, Any]:
        sizes = {"shots": self.shots, "queries": self.queries, "domains": self._counts.tolist()}
        return {"kind": "ranking", **sizes, "digest": self._requests.digest}


def split_domains(
    requests: Requests,
    domains: Domains,
    split: int,
    train_requests: int | None,
    name: str,
    **settings: Any,
) -> Splits:
    """A fifth of the domains for validation, three tenths for the test, and the rest to train."""
    if len(names := list(domains)) < 3:
        raise ValueError(f"Three splits need three domains, but {name} has {len(names)}.")
    held_out = [max(1, round(share * len(names))) for share in (0.3, 0.2)]
    parts = np.split(stable_order(names, whole("split", split)), np.cumsum(held_out))[::-1]
    most = None if train_requests is None else positive("train_requests", train_requests)
    splits = []
    for part, ids in zip(Splits._fields, parts, strict=True):
        own = {names[index]: domains[names[index]] for index in ids}
        if most and part == "train":
            own = {key: generator(split, key).permutation(each)[:most] for key, each in own.items()}
        splits.append(Ranking(requests, own, ids.tolist(), name=f"{name}, {part}", **settings))
    return Splits(*splits)
