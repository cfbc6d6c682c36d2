"""The library of a course on meta-learning: tasks, learners, regularizers and one loop."""

from metacourse import gre_metl, inequality, models, ranking, results, rl, studies, tasks
from metacourse.learners import (
    MAML,
    FineTuner,
    GroupSGD,
    Learner,
    MetaLSTM,
    MetaSGD,
    Prototypical,
    Reptile,
)
from metacourse.regularizers import (
    L2,
    Entropy,
    Inequality,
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
    "FineTuner",
    "GroupSGD",
    "History",
    "Inequality",
    "Learner",
    "MaxEntropy",
    "MetaLSTM",
    "MetaSGD",
    "Prototypical",
    "Regularizer",
    "Reptile",
    "Score",
    "__version__",
    "entropy",
    "entropy_reduction",
    "evaluate",
    "gre_metl",
    "inequality",
    "load",
    "meta_train",
    "models",
    "pretrained",
    "ranking",
    "results",
    "rl",
    "save",
    "studies",
    "tasks",
]
