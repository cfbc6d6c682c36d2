"""The two baselines that do not meta-learn. They train as one classifier of all training classes.

Each episode is only a batch to them, and they learn the classes behind its labels.
"""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from metacourse.checks import positive
from metacourse.learners.base import Outcome, Predictor
from metacourse.learners.embedding import EmbeddingLearner, cosines
from metacourse.learners.labels import by_class, one_hot
from metacourse.learners.maml import MAML
from metacourse.learners.network import Network
from metacourse.models.heads import find_head, zero_head
from metacourse.tasks import Episodes, Tasks

SHARPNESS = 10  # turns cosines into logits, and changes no answer


class NearestNeighbours(EmbeddingLearner):
    """After pretraining, a query gets the label of the support example of the greatest cosine.

    `classes` is one more than the highest class number in the training tasks.
    """

    differentiates_query_loss = False

    def __init__(self, model: nn.Module, classes: int, *, features: int | None = None) -> None:
        super().__init__(model)
        self.classes = positive("classes", classes)
        self.classifier = nn.Linear(self._size(features), classes)

    def learn(self, support: Tensor, members: Tensor) -> Predictor:
        return lambda queries: _nearest(support, members, queries)

    def shares(self, support: Tensor, members: Tensor, queries: Tensor) -> Tensor:
        return F.one_hot(cosines(queries, support).argmax(1), len(support)).to(support)

    def check_training_tasks(self, tasks: Tasks) -> None:
        _check_classes(self.classes, tasks)

    def outcome(self, episode: Episodes) -> Outcome:
        support, members, queries, _ = self.embedded(episode)
        return _pretraining(self.classifier, support, members, queries, episode)


class TransferLearning(MAML):
    """After pretraining, the whole model is fine-tuned by SGD, under a head that starts at zero.

    That head is the model's own, which is zeroed here. `classes` is as for `NearestNeighbours`.
    """

    differentiates_query_loss = False

    def __init__(
        self, model: nn.Module, classes: int, inner_lr: float = 0.1, inner_steps: int = 15
    ) -> None:
        super().__init__(model, inner_lr, inner_steps, first_order=True)
        self.classes = positive("classes", classes)
        head = find_head(zero_head(model))
        self.classifier = nn.Linear(head.in_features, classes)

    def check_training_tasks(self, tasks: Tasks) -> None:
        _check_classes(self.classes, tasks)

    def outcome(self, episode: Episodes) -> Outcome:
        """Its predictions are the nearest neighbour's, since fine-tuning costs many steps."""
        head, seen = find_head(self.model), []
        with head.register_forward_pre_hook(lambda _, inputs: seen.append(inputs[0])):
            Network(self.model).fitted(episode.support_x)[1](episode.query_x)
        members = one_hot(episode.support_y)
        return _pretraining(self.classifier, seen[0], members, seen[1], episode)


def _check_classes(classes: int, tasks: Tasks) -> None:
    if "classes" not in tasks.model_sizes:
        raise ValueError(f"Pretraining needs numbered classes, which {tasks.name} lacks.")
    if classes < (needed := tasks.model_sizes["classes"]):
        raise ValueError(f"To pretrain on {tasks.name}, the learner needs classes={needed}.")


def _nearest(support: Tensor, members: Tensor, queries: Tensor) -> Tensor:
    return by_class(SHARPNESS * cosines(queries, support), members).amax(1)


def _pretraining(
    classifier: nn.Module, support: Tensor, members: Tensor, queries: Tensor, episode: Episodes
) -> Outcome:
    classes = episode.classes[torch.cat([episode.support_y, episode.query_y])]
    objective = F.cross_entropy(classifier(torch.cat([support, queries])), classes)
    predictions = _nearest(support.detach(), members, queries.detach())
    return Outcome(objective, F.cross_entropy(predictions, episode.query_y), predictions)
