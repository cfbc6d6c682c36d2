"""Losses on scores and grades of shape … × candidates. A grade of −1 is padding."""

import math

import torch
import torch.nn.functional as F
from torch import Tensor

from metacourse.tasks.grades import discounts, gains, ideal

SHORT = 16  # up to here all pairs are listed, so that vmap can batch tasks


class Pairs:
    """Each two candidates of a request with unequal grades, as places in the flattened scores."""

    def __init__(self, grades: Tensor) -> None:
        self.grades = grades = grades.reshape(-1, grades.shape[-1])
        requests, width = grades.shape
        places = torch.arange(requests * width, device=grades.device).view(requests, width)
        if width <= SHORT:
            better, worse = torch.broadcast_tensors(places[:, :, None], places[:, None])
            self.better, self.worse = better.flatten(), worse.flatten()
            counted = (grades[:, :, None] > grades[:, None]) & (grades[:, None] >= 0)
            self.counted, self.totals = counted.flatten(), counted.sum((1, 2))
        else:
            # In sorted order, those that a candidate beats lie between the padding and its grade.
            ordered, order = grades.sort(stable=True)
            padding = (grades < 0).sum(1, keepdim=True)
            beaten = (torch.searchsorted(ordered, ordered) - padding).clamp(min=0)
            ranks, ends = torch.repeat_interleave(beaten.flatten()), beaten.flatten().cumsum(0)
            offsets = (places[:, :1] + padding + beaten).flatten() - ends
            rivals = offsets[ranks] + torch.arange(len(ranks), device=grades.device)
            order = (order + places[:, :1]).flatten()
            self.better, self.worse = order[ranks], order[rivals]
            self.counted, self.totals = grades.new_ones((), dtype=torch.bool), beaten.sum(1)
        self.requests = self.better.div(width, rounding_mode="floor")

    def gaps(self, values: Tensor) -> Tensor:
        """The better candidate's value minus the worse one's."""
        flat = values.flatten()
        return flat.index_select(0, self.better) - flat.index_select(0, self.worse)

    def losses(self, scores: Tensor) -> Tensor:
        """ln(1 + e^−gap). A model may give padding any score, even an infinite one."""
        return F.softplus(-self.gaps(scores.reshape(self.grades.shape).where(self.grades >= 0, 0)))

    def stakes(self, scores: Tensor) -> Tensor:
        """Δ: how much NDCG would change if the two swapped places. Ties rank in list order."""
        scores = scores.detach().reshape(self.grades.shape).masked_fill(self.grades < 0, -math.inf)
        weights, worth = discounts(scores), gains(self.grades).to(scores)
        ranks = scores.argsort(descending=True, stable=True).argsort()
        shares = worth / ideal(worth, weights).clamp(min=1)[:, None]
        return self.counted * (self.gaps(shares) * self.gaps(weights[ranks])).abs()

    def lambdas(self, scores: Tensor) -> tuple[Tensor, Tensor]:
        """The first and second derivative by each score of Σ Δ · pair loss, with Δ held still."""
        wrong = (-self.gaps(scores)).sigmoid()
        pulls = self.stakes(scores) * wrong
        slopes, curvatures, bends = *scores.new_zeros(2, scores.numel()), pulls * (1 - wrong)
        slopes.index_add_(0, self.better, -pulls).index_add_(0, self.worse, pulls)
        curvatures.index_add_(0, self.better, bends).index_add_(0, self.worse, bends)
        return slopes.view_as(scores), curvatures.view_as(scores)


def pair_loss(scores: Tensor, grades: Tensor) -> Tensor:
    """RankNet's loss, ln(1 + e^−gap): the mean over a request's pairs, and then over requests."""
    pairs = Pairs(_checked(scores, grades))
    shares = pairs.counted.to(scores) / pairs.totals.clamp(min=1)[pairs.requests]
    return (shares * pairs.losses(scores)).sum() / (pairs.totals > 0).sum().clamp(min=1)


def lambda_loss(scores: Tensor, grades: Tensor) -> Tensor:
    """LambdaRank: each pair's loss weighed by its Δ, summed, and averaged over requests."""
    pairs = Pairs(_checked(scores, grades))
    return (pairs.stakes(scores) * pairs.losses(scores)).sum() / len(pairs.grades)


def softmax_loss(scores: Tensor, grades: Tensor) -> Tensor:
    """Cross-entropy over a request's candidates, against those with its highest grade."""
    padding = _checked(scores, grades) < 0
    log_p = scores.masked_fill(padding, torch.finfo(scores.dtype).min).log_softmax(-1)
    best = grades == grades.amax(-1, keepdim=True)
    return -(log_p.where(best, 0).sum(-1) / best.sum(-1)).mean()


def lambdas(scores: Tensor, grades: Tensor) -> tuple[Tensor, Tensor]:
    """LambdaMART's gradient and Hessian for each candidate."""
    return Pairs(_checked(scores, grades)).lambdas(scores.detach())


def _checked(scores: Tensor, grades: Tensor) -> Tensor:
    if scores.shape != grades.shape:
        raise ValueError(
            "A ranking loss needs one score for each candidate's grade, but the scores have shape "
            f"{tuple(scores.shape)} and the grades {tuple(grades.shape)}."
        )
    return grades
