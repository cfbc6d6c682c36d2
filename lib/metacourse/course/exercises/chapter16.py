"""Checks for chapter 16, learning to compare."""

import torch

from metacourse.course.exercise import Answer, checker, expect, require
from metacourse.learners import Prototypical


@checker("linear-head")
def check_linear_head(linear_head: Answer) -> None:
    prototypes, queries = torch.randn(3, 4), torch.randn(5, 4)
    head = linear_head(prototypes)
    require(isinstance(head, tuple | list) and len(head) == 2, "Return a weight and a bias.")
    shapes = [tuple(getattr(part, "shape", ())) for part in head]
    require(
        shapes == [(3, 4), (3,)], f"For 3 classes of 4 features, {shapes} are the wrong shapes."
    )
    right = Prototypical(torch.nn.Identity()).adapt(prototypes, torch.arange(3))(queries)
    products, squares = queries @ prototypes.T, prototypes.square().sum(1)
    mistakes = {
        "Without a bias, the longest prototype wins too often.": 2 * products,
        "The cross term of a square has a factor of 2.": products - squares,
        "The minus in front of the square reaches the bias too.": 2 * products + squares,
    }
    wrong = {message: logits.softmax(1) for message, logits in mistakes.items()}
    expect((queries @ head[0].T + head[1]).softmax(1), right.softmax(1), wrong)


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
