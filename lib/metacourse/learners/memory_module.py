"""The memory module for rare events (Kaiser, Nachum, Roy and Bengio, 2017)."""

from typing import NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from metacourse.checks import non_negative, positive
from metacourse.learners.base import Outcome, Predictor
from metacourse.learners.embedding import EmbeddingLearner, unit
from metacourse.learners.labels import by_class
from metacourse.tasks import Episodes

SHARPNESS = 40  # the paper's inverse temperature
UNLIKE_ANY = -2.0  # below every cosine


class Store(NamedTuple):
    keys: Tensor  # slots × features, of length 1
    labels: Tensor  # slots × ways, one-hot; zeros in an empty slot
    ages: Tensor

    def likeness(self, points: Tensor) -> Tensor:
        """… × ways: the cosine to each class's nearest key."""
        cosines = by_class(points @ self.keys.T, self.labels).amax(-2)
        return cosines.clamp(min=UNLIKE_ANY)

    def write(self, point: Tensor, label: Tensor) -> "Store":
        """If the nearest key is right it moves towards the point; else the oldest gives way."""
        point, slots = point.detach(), torch.arange(len(self.ages), device=point.device)
        nearest = slots == (self.keys @ point).where(self.labels.any(1), UNLIKE_ANY).argmax()
        right = (self.labels @ label * nearest).sum()
        chosen = torch.where(right > 0, nearest, slots == self.ages.argmax())
        return Store(
            torch.where(chosen[:, None], unit(point + right * self.keys), self.keys),
            torch.where(chosen[:, None], label, self.labels),
            torch.where(chosen, 0, self.ages + 1),
        )


class MemoryModule(EmbeddingLearner):
    """Stores examples in `slots` keys with labels, and answers with the nearest key's label.

    Training wants the nearest right key to beat the nearest wrong one by `margin`. No gradient
    enters the keys. The store is emptied for each task, and searched exactly.
    """

    differentiates_query_loss = False

    def __init__(self, model: nn.Module, slots: int = 128, margin: float = 0.1) -> None:
        super().__init__(model)
        self.slots, self.margin = positive("slots", slots), non_negative("margin", margin)

    def remember(self, support: Tensor, members: Tensor) -> Store:
        """The store after the support set, in its order."""
        shapes = [(self.slots, support.shape[1]), (self.slots, members.shape[1]), (self.slots,)]
        store = Store(*map(support.new_zeros, shapes))
        for point, label in zip(unit(support), members, strict=True):
            store = store.write(point, label)
        return store

    def learn(self, support: Tensor, members: Tensor) -> Predictor:
        if len(support) > self.slots:  # a sorted support set would push out its first classes
            raise ValueError(f"{self.slots} slots may not hold {len(support)} examples. Add more.")
        store = self.remember(support, members)
        return lambda queries: SHARPNESS * store.likeness(unit(queries))

    def outcome(self, episode: Episodes) -> Outcome:
        """Each query is judged, and then stored with its label, as in a life-long stream."""
        support, members, queries, truth = self.embedded(episode)
        store, points, hinges = self.remember(support, members), unit(queries), []
        predictions = SHARPNESS * store.likeness(points.detach())
        for point, label in zip(points, truth, strict=True):
            likeness = store.likeness(point)
            wrong = likeness.where(label == 0, UNLIKE_ANY).amax()
            hinges.append(F.relu(wrong - likeness @ label + self.margin))
            store = store.write(point, label)
        return self.scored(torch.stack(hinges).mean(), predictions, episode)
