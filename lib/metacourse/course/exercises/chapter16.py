"""Checks for chapter 16, learning to compare."""

import torch

from metacourse.course.exercise import Answer, checker, expect
from metacourse.learners import Prototypical


@checker("prototype-logits")
def check_prototype_logits(prototype_logits: Answer) -> None:
    support, labels, queries = (
        torch.randn(6, 4),
        torch.tensor([2, 0, 1, 0, 2, 0]),
        torch.randn(5, 4),
    )
    right = Prototypical(torch.nn.Identity()).adapt(support, labels)(queries)
    sums = torch.stack([support[labels == label].sum(0) for label in range(3)])
    mistakes = {
        "A nearer prototype must get a higher logit: add a minus.": -right,
        "Square the distances.": -(-right).sqrt(),
        "A prototype is a mean, and these are sums.": -torch.cdist(queries, sums).square(),
    }
    expect(prototype_logits(support, labels, queries), right, mistakes)


@checker("vote")
def check_vote(vote: Answer) -> None:
    likeness, members = torch.randn(4, 6), torch.eye(3)[[0, 1, 2, 0, 1, 0]]
    buggy = likeness.softmax(0) @ members
    mistakes = {
        "That is still the bug: each query's votes depend on the other queries.": buggy,
        "Now each row sums to 1, but it still depends on the other queries.": (
            buggy / buggy.sum(1, keepdim=True)
        ),
        "Attend to the examples first, and then add up by class.": (likeness @ members).softmax(1),
    }
    expect(vote(likeness, members), likeness.softmax(1) @ members, mistakes)
