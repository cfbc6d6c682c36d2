"""Sources of few-shot tasks. Each gives seeded batches of episodes and names its metric."""

from metacourse.datasets import DataUnavailable
from metacourse.tasks.base import ACCURACY, SQUARED_ERROR, Episodes, Metric, Seed, Splits, Tasks
from metacourse.tasks.characters import glyphs, omniglot, omniglot_or_glyphs
from metacourse.tasks.classification import Classification
from metacourse.tasks.own_data import from_dataset, from_tensors
from metacourse.tasks.regression import Sinusoids, Waves, sinusoids

__all__ = [
    "ACCURACY",
    "SQUARED_ERROR",
    "Classification",
    "DataUnavailable",
    "Episodes",
    "Metric",
    "Seed",
    "Sinusoids",
    "Splits",
    "Tasks",
    "Waves",
    "from_dataset",
    "from_tensors",
    "glyphs",
    "omniglot",
    "omniglot_or_glyphs",
    "sinusoids",
]
