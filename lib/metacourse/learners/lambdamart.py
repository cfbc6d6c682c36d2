"""LambdaMART (Burges 2010): boosted trees that rank."""

import copy
from typing import Self

import torch
from torch import Tensor

from metacourse.checks import non_negative, positive, whole
from metacourse.devices import bring_to
from metacourse.learners.base import Learner, Predictor
from metacourse.learners.boosting import Grower
from metacourse.learners.ranking_losses import lambda_loss
from metacourse.models import Forest
from metacourse.tasks import Tasks


class LambdaMART(Learner):
    """Trees from `fit` or from a search. It adapts by growing a few more on the support set.

    Args:
        l2: Added to each leaf's Hessian, which shrinks the leaves that few candidates reach.
        inner_lr, inner_steps: The shrinkage and the number of those further trees.
        trees: Empty ones to start with, for a checkpoint to fill.
    """

    space = {"depth": (2, 3, 4), "l2": (0.1, 1.0, 10.0), "lr": (0.03, 0.1, 0.3)}

    def __init__(
        self,
        inputs: int,
        depth: int = 3,
        l2: float = 1.0,
        inner_lr: float = 0.1,
        inner_steps: int = 5,
        trees: int = 0,
    ) -> None:
        super().__init__(lambda_loss)
        self.forest = Forest(inputs, trees, depth).requires_grad_(False)
        self.inputs, self.depth = self.forest.inputs, self.forest.depth
        self.l2, self.inner_lr = non_negative("l2", l2), non_negative("inner_lr", inner_lr)
        self.inner_steps = whole("inner_steps", inner_steps)

    @property
    def trees(self) -> int:
        return self.forest.trees

    def fit(self, x: Tensor, grades: Tensor, trees: int = 40, lr: float = 0.1) -> Self:
        """Grow more trees on requests × candidates × features."""
        grower = Grower(*bring_to(self, (x, grades)))
        grower.grow(self.forest, whole("trees", trees), non_negative("lr", lr), self.l2)
        return self

    def adapt(self, support_x: Tensor, support_y: Tensor) -> Predictor:
        grower, forest = Grower(*bring_to(self, (support_x, support_y))), copy.deepcopy(self.forest)
        grower.grow(forest, self.inner_steps, self.inner_lr, self.l2)
        return _predictor(forest)

    def initial_predictor(self, support_x: Tensor) -> Predictor:
        return _predictor(self.forest)


def _predictor(forest: Forest) -> Predictor:
    def predict(x: Tensor) -> Tensor:
        x = bring_to(forest, x)
        filled = x.any(-1)  # most rows are padding, and those all score alike
        scores = forest(torch.cat([x[filled], x.new_zeros(1, x.shape[-1])]))
        return scores[-1].expand(filled.shape).masked_scatter(filled, scores[:-1])

    return predict


def grow_forest(
    tasks: Tasks,
    trees: int = 40,
    depth: int = 3,
    lr: float = 0.1,
    episodes: int = 25,
    seed: int = 0,
) -> Forest:
    """LambdaMART's trees for the requests of some episodes, with trainable leaves.

    Trees have no θ for MAML or Meta-LSTM to start from. With the splits frozen, the leaves are one.
    """
    x, grades = tasks.sample(positive("episodes", episodes), seed).pooled()
    return LambdaMART(x.shape[-1], depth).fit(x, grades, trees, lr).forest.requires_grad_()
