"""The networks of the course. Any other `nn.Module` can take their place."""

from metacourse.models.conv4 import Conv4, Encoder, LeakyConv4
from metacourse.models.dense import MLP, Additive, NoConv, ScaledMLP
from metacourse.models.dual_encoder import DualEncoder
from metacourse.models.forest import Forest
from metacourse.models.heads import zero_head
from metacourse.models.policy import GaussianPolicy
from metacourse.models.rankers import HypRank, Ranker
from metacourse.models.resnet import ResNet

# What checkpoints and studies know by name.
NETWORKS = (
    *(Conv4, LeakyConv4, Encoder, ResNet, NoConv),
    *(MLP, ScaledMLP, Additive, Ranker, HypRank, DualEncoder),
)

__all__ = [
    "MLP",
    "Additive",
    "Conv4",
    "DualEncoder",
    "Encoder",
    "Forest",
    "GaussianPolicy",
    "HypRank",
    "LeakyConv4",
    "NoConv",
    "Ranker",
    "ResNet",
    "ScaledMLP",
    "zero_head",
]
