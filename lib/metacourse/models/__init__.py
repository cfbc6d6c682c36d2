"""The networks of the course. Any other `nn.Module` can take their place."""

from metacourse.models.conv4 import Conv4
from metacourse.models.dense import MLP, NoConv
from metacourse.models.heads import zero_head
from metacourse.models.policy import GaussianPolicy

__all__ = ["MLP", "Conv4", "GaussianPolicy", "NoConv", "zero_head"]
