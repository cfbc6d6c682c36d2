"""The baseline that every ranker must beat."""

from torch import Tensor

from metacourse.learners.base import Learner, Predictor


class RandomRanker(Learner):
    """Gives all candidates one score. Ties count as their mean, so it scores as chance does."""

    def __init__(self) -> None:
        super().__init__()

    def adapt(self, support_x: Tensor, support_y: Tensor) -> Predictor:
        return lambda query_x: 0 * query_x[..., 0]
