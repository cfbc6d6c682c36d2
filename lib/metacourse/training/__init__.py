"""The one training loop and the one evaluation, and what they store."""

from metacourse.training.checkpoints import load, pretrained, save
from metacourse.training.evaluation import evaluate
from metacourse.training.files import CheckpointError
from metacourse.training.history import History
from metacourse.training.loop import meta_train
from metacourse.training.score import Score

__all__ = [
    "CheckpointError",
    "History",
    "Score",
    "evaluate",
    "load",
    "meta_train",
    "pretrained",
    "save",
]
