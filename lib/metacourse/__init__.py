"""The library of a course on meta-learning: tasks, learners, regularizers and one loop."""

from metacourse import models, results, tasks
from metacourse.learners import MAML, Learner, Reptile
from metacourse.regularizers import (
    L2,
    Entropy,
    MaxEntropy,
    Regularizer,
    entropy,
    entropy_reduction,
)
from metacourse.training import (
    CheckpointError,
    History,
    Score,
    evaluate,
    load,
    meta_train,
    pretrained,
    save,
)
from metacourse.version import __version__

__all__ = [
    "L2",
    "MAML",
    "CheckpointError",
    "Entropy",
    "History",
    "Learner",
    "MaxEntropy",
    "Regularizer",
    "Reptile",
    "Score",
    "__version__",
    "entropy",
    "entropy_reduction",
    "evaluate",
    "load",
    "meta_train",
    "models",
    "pretrained",
    "results",
    "save",
    "tasks",
]
