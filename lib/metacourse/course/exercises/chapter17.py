"""Checks for chapter 17, learning to remember and to infer."""

import torch
import torch.nn.functional as F
from torch.distributions import Normal, kl_divergence

from metacourse.course.exercise import Answer, checker, expect


@checker("late-labels")
def check_late_labels(late_labels: Answer) -> None:
    x, labels = torch.randn(4, 2), torch.eye(3)[[2, 0, 1, 2]]
    mistakes = {
        "Each step sees its own label, so the network would only copy it.": labels,
        "The last label has wrapped round to the first step. Use zeros there.": labels.roll(1, 0),
        "Those are the next steps' labels.": F.pad(labels[1:], (0, 0, 0, 1)),
    }
    wrong = {message: torch.cat([x, each], 1) for message, each in mistakes.items()}
    expect(late_labels(x, labels), torch.cat([x, F.pad(labels[:-1], (0, 0, 1, 0))], 1), wrong)


@checker("divergence")
def check_divergence(divergence: Answer) -> None:
    means, spreads = torch.randn(2, 4), 0.5 + torch.rand(2, 4)
    p, q = map(Normal, means, spreads)
    right = kl_divergence(p, q).sum()
    mistakes = {
        "That is KL(q ‖ p). Divide by q's variance.": kl_divergence(q, p).sum(),
        "Add up over the coordinates, do not average.": right / 4,
        "Equal distributions must give 0: subtract ½ in each coordinate.": right + 2,
    }
    expect(divergence(means[0], spreads[0], means[1], spreads[1]), right, mistakes)
