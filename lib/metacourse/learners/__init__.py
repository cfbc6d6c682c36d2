"""Learners: modules that turn a support set into a predictor. Each is written for one task."""

from metacourse.learners.base import Learner, Outcome, Predictor
from metacourse.learners.embedding import EmbeddingLearner
from metacourse.learners.fine_tuner import FineTuner
from metacourse.learners.graph import GraphNetwork
from metacourse.learners.labels import one_hot
from metacourse.learners.llama import LLAMA
from metacourse.learners.maml import MAML
from metacourse.learners.mann import MANN
from metacourse.learners.matching import Matching
from metacourse.learners.memory_module import MemoryModule
from metacourse.learners.meta_lstm import MetaLSTM
from metacourse.learners.meta_networks import MetaNetworks
from metacourse.learners.meta_sgd import GroupSGD, MetaSGD
from metacourse.learners.network import Network, gradient
from metacourse.learners.pretraining import NearestNeighbours, TransferLearning
from metacourse.learners.prototypical import Prototypical
from metacourse.learners.relation import Relation
from metacourse.learners.reptile import Reptile
from metacourse.learners.siamese import Siamese
from metacourse.learners.snail import SNAIL
from metacourse.learners.statistician import NeuralStatistician
from metacourse.learners.weights import Weights

# What checkpoints and studies know by name.
METHODS = (
    *(MAML, MetaSGD, MetaLSTM, Reptile, GroupSGD, FineTuner, LLAMA),
    *(TransferLearning, NearestNeighbours, Siamese, Matching, Prototypical, Relation, GraphNetwork),
    *(MANN, MemoryModule, MetaNetworks, SNAIL, NeuralStatistician),
)

__all__ = [
    "LLAMA",
    "MAML",
    "MANN",
    "SNAIL",
    "EmbeddingLearner",
    "FineTuner",
    "GraphNetwork",
    "GroupSGD",
    "Learner",
    "Matching",
    "MemoryModule",
    "MetaLSTM",
    "MetaNetworks",
    "MetaSGD",
    "NearestNeighbours",
    "Network",
    "NeuralStatistician",
    "Outcome",
    "Predictor",
    "Prototypical",
    "Relation",
    "Reptile",
    "Siamese",
    "TransferLearning",
    "Weights",
    "gradient",
    "one_hot",
]
