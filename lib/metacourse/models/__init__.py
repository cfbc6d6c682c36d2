"""The networks of the course. Any other `nn.Module` can take their place."""

from metacourse.models.conv4 import Conv4
from metacourse.models.dense import MLP, Additive, NoConv
from metacourse.models.dual_encoder import DualEncoder
from metacourse.models.forest import Forest
from metacourse.models.heads import zero_head
from metacourse.models.policy import GaussianPolicy
from metacourse.models.rankers import HypRank, Ranker

__all__ = [
    "MLP",
    "Additive",
    "Conv4",
    "DualEncoder",
    "Forest",
    "GaussianPolicy",
    "HypRank",
    "NoConv",
    "Ranker",
    "zero_head",
]
