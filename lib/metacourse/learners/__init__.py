"""Learners: modules that turn a support set into a predictor. Each is written for one task."""

from metacourse.learners.base import Learner, Outcome, Predictor
from metacourse.learners.fine_tuner import FineTuner
from metacourse.learners.maml import MAML
from metacourse.learners.meta_lstm import MetaLSTM
from metacourse.learners.meta_sgd import GroupSGD, MetaSGD
from metacourse.learners.network import Network, gradient
from metacourse.learners.prototypical import Prototypical
from metacourse.learners.reptile import Reptile
from metacourse.learners.weights import Weights

__all__ = [
    "MAML",
    "FineTuner",
    "GroupSGD",
    "Learner",
    "MetaLSTM",
    "MetaSGD",
    "Network",
    "Outcome",
    "Predictor",
    "Prototypical",
    "Reptile",
    "Weights",
    "gradient",
]
