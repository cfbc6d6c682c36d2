"""Checks that a learner suits the tasks that it is given."""

import torch
from torch.nn.modules.batchnorm import _BatchNorm

from metacourse.learners import Learner
from metacourse.learners.labels import known_ways
from metacourse.learners.weights import frozen_layers
from metacourse.models import GaussianPolicy
from metacourse.tasks import Episodes, Ranking, Splits, Tasks
from metacourse.training.isolation import seeded, unchanged


def check_kinds(learner: Learner, tasks: Tasks) -> None:
    """Catch the two commonest slips in the arguments of `meta_train` and `evaluate`."""
    if isinstance(learner, GaussianPolicy):
        raise TypeError("A policy goes to mc.rl.meta_train and mc.rl.evaluate.")
    if not isinstance(learner, torch.nn.Module) or not hasattr(learner, "adapt"):
        raise TypeError(
            f"Expected a learner, such as mc.MAML(model), but got a {type(learner).__name__}."
        )
    check_tasks(tasks)


def check_tasks(tasks: Tasks) -> None:
    if not isinstance(tasks, Tasks):
        advice = " Pass its .train, .validation or .test." if isinstance(tasks, Splits) else ""
        raise TypeError(f"Expected tasks, but got a {type(tasks).__name__}.{advice}")


def has_initial_model(learner: Learner) -> bool:
    own = getattr(type(learner), "initial_predictor", Learner.initial_predictor)
    return own is not Learner.initial_predictor


def check_fit(learner: Learner, tasks: Tasks, example: Episodes) -> None:
    """The learner must give one logit for each class of an episode, and not measure padding."""
    norms = {layer for layer in learner.modules() if isinstance(layer, _BatchNorm)}
    if isinstance(tasks, Ranking) and tasks.padded and norms - frozen_layers(learner):
        raise ValueError(
            "Batch norm would count the padding of short requests, so scores would depend on the "
            "longest one. Use nn.LayerNorm."
        )
    if tasks.ways is None:
        return
    if learner.training and isinstance(learner, Learner):
        learner.check_training_tasks(tasks)
    episode = example.task(0)
    device = episode.query_y.device
    with unchanged(learner), seeded(0, device), torch.no_grad(), known_ways(tasks.ways):
        # If possible without a loss: on a GPU, a label beyond the logits is a fatal error.
        if has_initial_model(learner):
            predictor = learner.initial_predictor(episode.support_x)
        else:
            predictor = learner.adapt(episode.support_x, episode.support_y)
        shape = predictor(episode.query_x).shape
    if shape != (*episode.query_y.shape, tasks.ways):
        raise ValueError(
            f"The tasks are {tasks.ways}-way, so the model must give {tasks.ways} logits for each "
            f"of {len(episode.query_y)} queries, but it gave shape {tuple(shape)}."
        )
