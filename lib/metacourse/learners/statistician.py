"""The neural statistician (Edwards and Storkey, 2017)."""

import math
from typing import NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from metacourse.checks import positive
from metacourse.learners.base import Outcome, Predictor
from metacourse.learners.embedding import EmbeddingLearner
from metacourse.tasks import Episodes


class Gaussian(NamedTuple):
    mean: Tensor
    log_variance: Tensor

    def sample(self) -> Tensor:
        return self.mean + (self.log_variance / 2).exp() * torch.randn_like(self.mean)

    def divergence(self, other: "Gaussian") -> Tensor:
        """KL(self ‖ other), over the last axis."""
        log_ratio = self.log_variance - other.log_variance
        distance = (self.mean - other.mean).square() / other.log_variance.exp()
        return (log_ratio.exp() - 1 - log_ratio + distance).sum(-1) / 2


class NeuralStatistician(EmbeddingLearner):
    """A variational autoencoder of sets. It learns to draw each class, and never to classify.

    A class has a `context` c, and each of its images a `latent` z. A query gets the class whose
    posterior over c diverges least from its own. The images are `channels` × `size` × `size`, from
    0 to 1. The paper has a context of 512, and a far deeper decoder.
    """

    differentiates_query_loss = False

    def __init__(
        self,
        model: nn.Module,
        context: int = 64,
        latent: int = 16,
        hidden: int = 256,
        *,
        channels: int = 1,
        size: int = 28,
        features: int | None = None,
    ) -> None:
        super().__init__(model)
        self.context, self.latent = positive("context", context), positive("latent", latent)
        self.channels, self.size = positive("channels", channels), positive("size", size)
        self.hidden = positive("hidden", hidden)

        def network(inputs: int, outputs: int) -> nn.Module:
            first, second = nn.Linear(inputs, hidden), nn.Linear(hidden, hidden)
            return nn.Sequential(first, nn.ELU(), second, nn.ELU(), nn.Linear(hidden, outputs))

        self.instance = nn.Sequential(nn.Linear(self._size(features), hidden), nn.ELU())
        self.statistic = network(hidden + 1, 2 * context)  # q(c | set)
        self.inference = network(hidden + context, 2 * latent)  # q(z | x, c)
        self.prior = network(context, 2 * latent)  # p(z | c)
        side, filters = math.ceil(size / 4), math.ceil(hidden / 8)
        self.decoder = nn.Sequential(  # p(x | z, c)
            *(nn.Linear(context + latent, hidden), nn.ELU()),
            *(nn.Linear(hidden, filters * side**2), nn.ELU()),
            nn.Unflatten(1, (filters, side, side)),
            *(nn.Conv2d(filters, 2 * filters, 3, padding=1), nn.ELU()),
            nn.Conv2d(2 * filters, 16 * channels, 3, padding=1),
            nn.PixelShuffle(4),
        )

    def summarise(self, codes: Tensor, members: Tensor | None = None) -> Gaussian:
        """q(c | set) for each column of `members`, or for each example alone."""
        if members is None:
            return _gaussian(self.statistic(F.pad(codes, (0, 1))))
        counts = members.sum(0)[:, None].clamp(min=1)
        return _gaussian(self.statistic(torch.cat([members.T @ codes / counts, counts.log()], 1)))

    def learn(self, support: Tensor, members: Tensor) -> Predictor:
        classes = self.summarise(self.instance(support), members)

        def answer(queries: Tensor) -> Tensor:
            alone = self.summarise(self.instance(queries)[:, None])
            return -classes.divergence(alone).where(members.sum(0) > 0, torch.inf)

        return answer

    def outcome(self, episode: Episodes) -> Outcome:
        """Minus the evidence lower bound, for each pixel. A class's examples form one set."""
        support, members, queries, truth = self.embedded(episode)
        images = torch.cat([episode.support_x, episode.query_x])
        if images.shape[1:] != (self.channels, self.size, self.size):
            raise ValueError(f"Set channels= and size= to suit images of {[*images.shape[1:]]}.")
        codes, sets = self.instance(torch.cat([support, queries])), torch.cat([members, truth])
        # Sample dropout, so that a set of one is familiar. The support set's first always stays.
        first = (sets.cumsum(0) == 1) & (sets > 0)
        kept = first | (torch.rand_like(sets) < torch.rand_like(sets[0]))
        contexts = self.summarise(codes, sets * kept)
        c = sets @ contexts.sample()
        latents = _gaussian(self.inference(torch.cat([codes, c], 1)))
        drawn = self.decoder(torch.cat([c, latents.sample()], 1))[..., : self.size, : self.size]
        costs = (
            (F.softplus(drawn) - drawn * images).sum()  # Bernoulli pixels
            + latents.divergence(_gaussian(self.prior(c))).sum()
            + contexts.divergence(Gaussian(*map(torch.zeros_like, contexts))).sum()
        )
        with torch.no_grad():
            predictions = self.learn(support, members)(queries)
        return self.scored(costs / images.numel(), predictions, episode)


def _gaussian(outputs: Tensor) -> Gaussian:
    mean, log_variance = outputs.chunk(2, -1)
    return Gaussian(mean, 8 * (log_variance / 8).tanh())  # bounded, so that no KL overflows
