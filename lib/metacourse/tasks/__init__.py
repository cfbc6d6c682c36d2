"""Sources of few-shot tasks. Each gives seeded batches of episodes and names its metric."""

from metacourse.datasets import DataUnavailable
from metacourse.tasks.animals import CandidateClasses, animals
from metacourse.tasks.base import ACCURACY, SQUARED_ERROR, Episodes, Metric, Seed, Splits, Tasks
from metacourse.tasks.characters import glyphs, omniglot, omniglot_or_glyphs
from metacourse.tasks.classification import Classification
from metacourse.tasks.domains import Ranking
from metacourse.tasks.intents import generated_intents, intents, intents_or_generated
from metacourse.tasks.own_data import from_dataset, from_tensors
from metacourse.tasks.own_files import from_csv, image_folder
from metacourse.tasks.photos import (
    animal_photos,
    cifar100,
    emblems,
    mini_imagenet,
    photos_or_stand_in,
)
from metacourse.tasks.ravines import ravines
from metacourse.tasks.regression import Sinusoids, Waves, sinusoids
from metacourse.tasks.search_results import generated_results, letor, ranking

__all__ = [
    "ACCURACY",
    "SQUARED_ERROR",
    "CandidateClasses",
    "Classification",
    "DataUnavailable",
    "Episodes",
    "Metric",
    "Ranking",
    "Seed",
    "Sinusoids",
    "Splits",
    "Tasks",
    "Waves",
    "animal_photos",
    "animals",
    "cifar100",
    "emblems",
    "from_csv",
    "from_dataset",
    "from_tensors",
    "generated_intents",
    "generated_results",
    "glyphs",
    "image_folder",
    "intents",
    "intents_or_generated",
    "letor",
    "mini_imagenet",
    "omniglot",
    "omniglot_or_glyphs",
    "photos_or_stand_in",
    "ranking",
    "ravines",
    "sinusoids",
]
