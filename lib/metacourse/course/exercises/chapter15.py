"""Checks for chapter 15, the dual encoder."""

import torch

from metacourse.course.exercise import Answer, checker, expect
from metacourse.models.gru import gru_step


@checker("paper-gru")
def check_paper_gru(paper_gru: Answer) -> None:
    h, x, (w1, w2, w) = torch.randn(4), torch.randn(2), torch.randn(3, 4, 6)
    right = gru_step(h, x, torch.cat([w1, w2]).T, w.T)
    update, reset = ((each @ torch.cat([h, x])).sigmoid() for each in (w1, w2))
    late = (reset * (w[:, :4] @ h) + w[:, 4:] @ x).tanh()
    mistakes = {
        "That is PyTorch's GRU. The paper resets the state before the product.": h.lerp(
            late, update
        ),
        "That is PyTorch's gate. In the paper, G1 admits the new state.": (
            gru_step(h, x, torch.cat([-w1, w2]).T, w.T)
        ),
        "G2 resets, and G1 mixes.": gru_step(h, x, torch.cat([w2, w1]).T, w.T),
    }
    expect(paper_gru(h, x, w1, w2, w), right, mistakes)


@checker("candidate-pairs")
def check_candidate_pairs(candidate_pairs: Answer) -> None:
    images, attributes = torch.randn(4, 3), torch.randn(5, 2)
    right = torch.stack([torch.stack([torch.cat([x, a]) for a in attributes]) for x in images])
    mistakes = {
        "The images come first: images × classes × numbers.": right.transpose(0, 1),
        "The attributes are the last group.": right.roll(2, -1),
    }
    expect(candidate_pairs(images, attributes), right, mistakes)
