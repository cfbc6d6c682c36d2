"""What all learners share that work on embeddings, and leave their network's weights alone."""

from abc import abstractmethod

import torch
from torch import Tensor, nn

from metacourse.checks import positive
from metacourse.devices import bring_to
from metacourse.learners.base import Learner, Outcome, Predictor
from metacourse.learners.labels import one_hot
from metacourse.learners.network import Network, check_model
from metacourse.models.heads import count_outputs
from metacourse.tasks import Episodes


class EmbeddingLearner(Learner):
    """A subclass needs only `learn`. Batch norm measures the support set, so it is inductive."""

    ways: int | None = None  # where the labels enter a layer, their number is fixed
    features: int | None = None  # likewise for the numbers in an embedding

    def __init__(self, model: nn.Module) -> None:
        super().__init__()
        self.model = check_model(model)

    @abstractmethod
    def learn(self, support: Tensor, members: Tensor) -> Predictor:
        """From examples × features and their one-hot labels, a map from embeddings to logits."""

    def adapt(self, support_x: Tensor, support_y: Tensor) -> Predictor:
        support, members, embed = self.embed(support_x, support_y)
        answer = self.learn(support, members)
        return lambda query_x: answer(embed(query_x))

    def embed(self, support_x: Tensor, support_y: Tensor) -> tuple[Tensor, Tensor, Predictor]:
        """The support set's embeddings, its one-hot labels, and the function for queries."""
        support_x, support_y = bring_to(self, (support_x, support_y))
        outputs, f = Network(self.model).fitted(support_x)
        support = self.shaped(outputs)
        if len(support) != len(support_y):
            raise ValueError(f"There are {len(support)} examples, but {len(support_y)} labels.")
        members = one_hot(support_y, self.ways).to(support)
        return support, members, lambda query_x: self.shaped(f(query_x)).to(support)

    def shaped(self, outputs: Tensor) -> Tensor:
        """The model's outputs as `learn` takes them."""
        points = outputs.flatten(1)
        if self.features not in (None, points.shape[1]):
            raise ValueError(
                f"The model gives {points.shape[1]} numbers for an example, not {self.features}. "
                f"Build this {type(self).__name__} with features={points.shape[1]}."
            )
        return points if points.is_floating_point() else points.float()

    def attention(self, support_x: Tensor, support_y: Tensor, query_x: Tensor) -> Tensor:
        """Queries × support examples: the share of each example in each answer."""
        support, members, embed = self.embed(support_x, support_y)
        return self.shares(support, members, embed(query_x))

    def shares(self, support: Tensor, members: Tensor, queries: Tensor) -> Tensor:
        """Unless a method weighs single examples, those of a class share its probability."""
        probabilities = self.learn(support, members)(queries).softmax(-1)
        return probabilities @ (members / members.sum(0).clamp(min=1)).T

    def embedded(self, episode: Episodes) -> tuple[Tensor, Tensor, Tensor, Tensor]:
        """For a training objective: embeddings and one-hot labels, of the support and queries."""
        support, members, embed = self.embed(episode.support_x, episode.support_y)
        truth = one_hot(episode.query_y, members.shape[1]).to(members)
        return support, members, embed(episode.query_x), truth

    def scored(self, objective: Tensor, predictions: Tensor, episode: Episodes) -> Outcome:
        return Outcome(objective, self.loss(predictions, episode.query_y), predictions)

    def in_random_order(self, support: Tensor, members: Tensor) -> tuple[Tensor, Tensor]:
        """In training. Support sets come sorted, and a reader of sequences would rely on that."""
        if not self.training:
            return support, members
        order = torch.rand(len(support), device=support.device).argsort()
        return support[order], members[order]

    def _size(self, features: int | None) -> int:
        """Settles `features`, and returns it."""
        self.features = count_outputs(self.model) if features is None else features
        self.features = positive("features", self.features)
        return self.features


def cosines(queries: Tensor, support: Tensor) -> Tensor:
    """… × queries × examples."""
    return unit(queries) @ unit(support).mT


def unit(points: Tensor) -> Tensor:
    return points * (points.square().sum(-1, keepdim=True) + 1e-12).rsqrt()
