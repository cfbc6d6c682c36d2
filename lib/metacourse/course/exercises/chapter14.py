"""Checks for chapter 14, few-shot ranking."""

import torch
import torch.nn.functional as F

from metacourse.course.exercise import Answer, checker, expect
from metacourse.ranking import ndcg, pair_loss

SCORES, GRADES = torch.tensor([0.1, 0.9, 0.8, 0.3, 0.7, 0.2]), torch.tensor([2, 0, 1, 0, 2, 1])


@checker("ndcg")
def check_ndcg(my_ndcg: Answer) -> None:
    right = ndcg(SCORES, GRADES, 3)
    mistakes = {
        "The gain is 2^grade − 1, not the grade.": ndcg(SCORES, GRADES, 3, gain="linear"),
        "The highest score comes first.": ndcg(-SCORES, GRADES, 3),
        "Count only the top k.": ndcg(SCORES, GRADES),
    }
    expect(my_ndcg(SCORES, GRADES, 3), right, mistakes)


@checker("pair-loss")
def check_pair_loss(my_pair_loss: Answer) -> None:
    right, losses = pair_loss(SCORES, GRADES), F.softplus(SCORES - SCORES[:, None])
    mistakes = {
        "That rewards the wrong order.": pair_loss(-SCORES, GRADES),
        "Equal grades make no pair.": losses[GRADES[:, None] >= GRADES].mean(),
        "Take the mean, or long lists would drown out short ones.": 12 * right,
    }
    expect(my_pair_loss(SCORES, GRADES), right, mistakes)


@checker("leaf-value")
def check_leaf_value(leaf_value: Answer) -> None:
    slopes, curvatures = torch.tensor([-0.5, 0.1, -0.2]), torch.tensor([0.2, 0.1, 0.3])
    mistakes = {
        "A negative gradient asks for a higher score.": -0.6 / 2.6,
        "Add the penalty to the curvature.": 1.0,
        "The leaf has one value: sum first, and then divide.": -(slopes / (curvatures + 2)).sum(),
    }
    expect(leaf_value(slopes, curvatures, 2.0), 0.6 / 2.6, mistakes)
