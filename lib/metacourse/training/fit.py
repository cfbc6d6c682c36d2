"""Checks that a learner suits the tasks that it is given."""

import inspect
from collections.abc import Callable, Sequence
from typing import Any

import torch
from torch.nn.modules.batchnorm import _BatchNorm

from metacourse.learners import Learner, NearestNeighbours, TransferLearning
from metacourse.learners.labels import known_ways
from metacourse.learners.weights import is_frozen
from metacourse.models import GaussianPolicy
from metacourse.tasks import Classification, Episodes, Ranking, Splits, Tasks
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


def sizes_for(
    build: Callable[..., Any], tasks: Tasks, always: Sequence[str] = ("ways",)
) -> dict[str, Any]:
    """Those of the tasks' sizes that `build` needs.

    A user's default stands, except for `always`: their `outputs` may be an embedding's.
    """
    given, home = (
        getattr(build, "keywords", {}),
        getattr(getattr(build, "func", build), "__module__", "") or "",
    )
    ours = home.startswith("metacourse.")
    arguments, sizes = inspect.signature(build).parameters, tasks.model_sizes
    if ours and "moments" in arguments and isinstance(tasks, Classification):
        sizes = sizes | {"moments": tasks.moments}  # only now, since it reads every example
    return {
        name: sizes[name]
        for name, argument in arguments.items()
        if name in sizes and name not in given
        if name in always or ours or argument.default is argument.empty
    }


def has_initial_model(learner: Learner) -> bool:
    own = getattr(type(learner), "initial_predictor", Learner.initial_predictor)
    return own is not Learner.initial_predictor


def check_fit(learner: Learner, tasks: Tasks, example: Episodes) -> None:
    """The learner must give one logit for each class of an episode, and not measure padding."""
    norms = (layer for layer in learner.modules() if isinstance(layer, _BatchNorm))
    if isinstance(tasks, Ranking) and tasks.padded and not all(map(is_frozen, norms)):
        raise ValueError(
            "Batch norm would count the padding of short requests, so scores would depend on the "
            "longest one. Use nn.LayerNorm."
        )
    if tasks.ways is None:
        return
    if isinstance(learner, NearestNeighbours | TransferLearning) and learner.training:
        if "classes" not in tasks.model_sizes:
            raise ValueError(f"Pretraining needs numbered classes, which {tasks.name} lacks.")
        if learner.classes < (needed := tasks.model_sizes["classes"]):
            raise ValueError(f"To pretrain on {tasks.name}, the learner needs classes={needed}.")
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
