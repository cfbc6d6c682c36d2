"""Relation networks (Sung, Yang, Zhang, Xiang, Torr and Hospedales, 2018)."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from metacourse.checks import positive
from metacourse.learners.base import Outcome, Predictor
from metacourse.learners.embedding import EmbeddingLearner
from metacourse.learners.network import Network
from metacourse.models.convolution import Conv3x3
from metacourse.tasks import Episodes


class Relation(EmbeddingLearner):
    """A small network scores a query's feature maps, joined to a class's mean ones, from 0 to 1.

    `model` gives `maps` = [channels, height, width], as `Encoder(halvings=2)` does and declares.
    Batch norm measures the pairs within the support set, where the authors' code measures those of
    all queries. They also sum a class's maps, which fails at any other number of shots.
    """

    differentiates_query_loss = False

    def __init__(self, model: nn.Module, *, maps: list[int] | None = None) -> None:
        super().__init__(model)
        self.maps = [positive("a size in maps", n) for n in maps or vars(model).get("maps", ())]
        if len(self.maps) != 3 or min(self.maps[1:]) < 4:
            raise ValueError(
                "Relation compares feature maps of at least 4×4. Use Encoder(halvings=2), or a "
                "model of your own with maps=[channels, height, width]."
            )
        channels, height, width = self.maps
        # A convolution of two joined stacks is the sum of one of each, so no pair needs its own.
        self.of_query, self.of_class = (Conv3x3(channels, channels, 1) for _ in range(2))
        self.relate = nn.Sequential(
            *(nn.BatchNorm2d(channels, track_running_stats=False), nn.MaxPool2d(2), nn.ReLU()),
            Conv3x3(channels, channels, 1),
            *(nn.BatchNorm2d(channels, track_running_stats=False), nn.MaxPool2d(2), nn.ReLU()),
            nn.Flatten(),
            *(nn.Linear(channels * (height // 4) * (width // 4), 8), nn.ReLU(), nn.Linear(8, 1)),
        )

    def shaped(self, outputs: Tensor) -> Tensor:
        if list(outputs.shape[1:]) != self.maps:
            raise ValueError(f"The model gives maps={list(outputs.shape[1:])}, not {self.maps}.")
        return outputs

    def learn(self, support: Tensor, members: Tensor) -> Predictor:
        """The logits are the scores' logarithms, so their softmax is each score's share."""
        shares = members / members.sum(0).clamp(min=1)
        classes = self.of_class(torch.einsum("sw,schd->wchd", shares, support))

        def pairs(maps: Tensor) -> Tensor:
            return (self.of_query(maps)[:, None] + classes).flatten(0, 1)

        _, relate = Network(self.relate).fitted(pairs(support))

        def answer(queries: Tensor) -> Tensor:
            logits = relate(pairs(queries)).view(len(queries), -1)
            return -F.softplus(-logits).where(members.sum(0) > 0, torch.inf)

        return answer

    def outcome(self, episode: Episodes) -> Outcome:
        """The squared error of the scores, against 1 for the right class and 0 for the rest."""
        support, members, queries, truth = self.embedded(episode)
        predictions = self.learn(support, members)(queries)
        return self.scored((predictions.exp() - truth).square().mean(), predictions, episode)
