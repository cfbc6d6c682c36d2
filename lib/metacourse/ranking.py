"""Learning to rank: files, NDCG, losses and rankers in one place. See docs/ranking.md."""

from metacourse.datasets.letor import Rows, read_letor
from metacourse.learners.chance import RandomRanker
from metacourse.learners.lambdamart import LambdaMART, grow_forest
from metacourse.learners.ranking_losses import lambda_loss, lambdas, pair_loss, softmax_loss
from metacourse.models import HypRank, Ranker
from metacourse.tasks.grades import ndcg, top_accuracy
from metacourse.tasks.requests import pad

__all__ = [
    "HypRank",
    "LambdaMART",
    "RandomRanker",
    "Ranker",
    "Rows",
    "grow_forest",
    "lambda_loss",
    "lambdas",
    "ndcg",
    "pad",
    "pair_loss",
    "read_letor",
    "softmax_loss",
    "top_accuracy",
]
