"""Few-shot classes of animals, from image features and from each class's attributes."""

import copy
from collections.abc import Callable
from functools import cache, lru_cache
from typing import Any, Self

import numpy as np
import torch
from torch import Tensor

from metacourse.checks import one_of, positive, whole
from metacourse.datasets.awa import OUTSIDE_IMAGENET, Animals, read_awa1, read_awa2
from metacourse.datasets.generated import make_animals
from metacourse.tasks.base import Episodes, Seed, Splits, Tasks
from metacourse.tasks.classes import Classes
from metacourse.tasks.classification import make_splits
from metacourse.tasks.digest import digest_of
from metacourse.tasks.sampling import stable_order

VALIDATION, TEST = 5, 15  # classes; the other 30 are for training
SOURCES: dict[str, tuple[Callable[[], Animals], str]] = {
    "AwA2": (read_awa2, "AwA2's ResNet-101 features"),
    "version 1": (cache(read_awa1), "Animals with Attributes, version 1 features"),
    "generated": (make_animals, "built-in creatures (stand-in for Animals with Attributes)"),
}
VIEWS = ("images", "both", "attributes", "shuffled")


def animals(
    ways: int = 5,
    shots: int = 5,
    queries: int = 15,
    *,
    source: str = "AwA2",
    view: str = "images",
    split: int = 0,
    outside_imagenet: bool = False,
    components: int = 32,
) -> Splits:
    """Animals with Attributes, with 30 classes for training, 5 for validation and 15 for the test.

    Args:
        source: "AwA2", "version 1", or "generated", which needs no download.
        view: "images" gives each image's features. "both" pairs them with each candidate class's
            attributes. The controls blank the image ("attributes"), or give each class another's
            attributes ("shuffled"). All views draw the same episodes.
        split: Decides which classes are for training, validation and the test.
        outside_imagenet: Test on the ten classes that AwA2's ResNet has not seen.
        components: The features are reduced to so many, by PCA on the training classes.
    """
    read, name = SOURCES[one_of("source", source, *SOURCES)]
    data, view = read(), one_of("view", view, *VIEWS)
    parts = divide_animals(data.names, whole("split", split), outside_imagenet)
    name += ", tested outside ImageNet" * outside_imagenet
    classes = _classes(data, parts, positive("components", components))
    splits = make_splits(classes, ways, shots, queries, "shuffled", name)
    if view == "images":
        return splits
    known = data.attributes[list(parts[0])]
    attributes = torch.from_numpy(
        (data.attributes - known.mean(0)) / (known.std(0) + known.std() / 10)
    )
    if view == "shuffled":
        order = stable_order(data.names, (split, 1))
        attributes[order] = attributes[np.roll(order, 1)]
    return Splits(*(CandidateClasses(each, attributes, view != "attributes") for each in splits))


class CandidateClasses(Tasks):
    """Each example comes once for each class of its episode, joined to that class's attributes.

    So inputs are examples × ways × (features + attributes), and a model gives each pair a score.
    An example's own attributes would give its label away. Those of all candidates do not.
    Row i of `attributes` is for class number i.
    """

    def __init__(self, tasks: Tasks, attributes: Any, features: bool = True) -> None:
        self.tasks, self.attributes, self.features = (
            tasks,
            torch.as_tensor(attributes).float(),
            features,
        )
        self.name, self.metric = tasks.name, tasks.metric
        self.ways, self.shots, self.queries = tasks.ways, tasks.shots, tasks.queries

    @property
    def model_sizes(self) -> dict[str, Any]:
        groups = [self.tasks.model_sizes["inputs"], self.attributes.shape[1]]
        return {"inputs": sum(groups), "groups": groups}

    def sample(self, count: int, seed: Seed = 0) -> Episodes:
        drawn = self.tasks.sample(count, seed)
        candidates = self.attributes[drawn.classes][:, None]  # tasks × 1 × ways × attributes

        def paired(x: Tensor) -> Tensor:
            shape = (*x.shape[:2], candidates.shape[2], -1)
            return torch.cat(
                [(x * self.features)[:, :, None].expand(shape), candidates.expand(shape)], -1
            )

        return drawn._replace(support_x=paired(drawn.support_x), query_x=paired(drawn.query_x))

    def to(self, device: torch.device | str) -> Self:
        moved = copy.copy(self)
        moved.tasks, moved.attributes = self.tasks.to(device), self.attributes.to(device)
        return moved

    def describe(self) -> dict[str, Any]:
        digest = digest_of("", self.attributes.cpu().numpy())
        return self.tasks.describe() | {"attributes": digest, "features": self.features}

    def pairing(self) -> dict[str, Any]:
        return self.tasks.pairing()


def divide_animals(
    names: tuple[str, ...], split: int, outside_imagenet: bool = False
) -> tuple[tuple[int, ...], ...]:
    """The positions of the training, validation and test classes."""
    order, held_out = stable_order(names, split).tolist(), TEST
    if outside_imagenet:
        if not set(OUTSIDE_IMAGENET) <= set(names):
            raise ValueError("outside_imagenet needs the real animals.")
        order.sort(key=lambda index: names[index] in OUTSIDE_IMAGENET)
        held_out = len(OUTSIDE_IMAGENET)
    train, validation, _, test = np.split(order, [-TEST - VALIDATION, -TEST, -held_out])
    return tuple(tuple(sorted(part.tolist())) for part in (train, validation, test))


@lru_cache(maxsize=10)  # so that the views of one split share the work
def _classes(data: Animals, parts: tuple[tuple[int, ...], ...], components: int) -> list[Classes]:
    from sklearn.decomposition import PCA  # slow to import
    from sklearn.preprocessing import normalize
    from threadpoolctl import threadpool_limits

    known = data.features[np.isin(data.labels, parts[0])]
    with threadpool_limits(1):  # or the last digits would differ between a study's processes
        pca = PCA(components, svd_solver="randomized", iterated_power=3, random_state=0).fit(known)
        features = pca.transform(data.features)
    features = normalize(features).astype("f4") * components**0.5  # each of size 1 on average
    order, ids = np.argsort(data.labels, kind="stable"), np.arange(len(data.names))
    everything = Classes(features[order], np.bincount(data.labels), ids, data.names)
    return [everything.select(np.array(part)) for part in parts]
