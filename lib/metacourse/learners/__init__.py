"""Learners: modules that turn a support set into a predictor. Each is written for one task."""

from metacourse.learners.base import Learner, Outcome, Predictor
from metacourse.learners.maml import MAML
from metacourse.learners.network import Network
from metacourse.learners.reptile import Reptile
from metacourse.learners.weights import Weights

__all__ = ["MAML", "Learner", "Network", "Outcome", "Predictor", "Reptile", "Weights"]
