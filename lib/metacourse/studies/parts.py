"""Building a run's tasks, learner and regularizer from the names in its settings.

A file can only choose among these names and those that its user passes in. It imports nothing.
"""

import inspect
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

import torch

from metacourse import gre_metl, inequality, learners, models, ranking, regularizers, rl, tasks
from metacourse.checks import check_names
from metacourse.learners import Learner
from metacourse.learners.losses import LOSSES
from metacourse.regularizers import Inequality, Regularizer
from metacourse.studies.definition import Settings, section
from metacourse.tasks import Splits, Tasks
from metacourse.tasks.sizing import sizes_for

Own = Mapping[str, Any]  # the user's functions and classes, by the names that the study gives them


def _by_name(*parts: Any) -> dict[str, Any]:
    return {part.__name__: part for part in parts}


def _navigation(crowding: float = 0.0, horizon: int = 100) -> Splits:
    """However the training goals crowd, the others are uniform: a bias shows on those."""
    uniform: Any = rl.Navigation(horizon=horizon)
    crowded: Any = rl.Navigation(crowding, horizon)
    return Splits(crowded, uniform, uniform)


DEFAULTS, POLICY_DEFAULTS = {"learner.name": "MAML"}, {"learner.name": "GaussianPolicy"}
SPLIT_KEYS = ("validation", "test", "split")  # for files, which come undivided
EPISODE_KEYS = ("ways", "shots", "queries")
BUILT_IN = {
    "data.name": _by_name(
        tasks.omniglot,
        tasks.glyphs,
        tasks.mini_imagenet,
        tasks.cifar100,
        tasks.emblems,
        tasks.animal_photos,
        tasks.image_folder,
        tasks.from_csv,
        tasks.sinusoids,
        tasks.ravines,
        tasks.animals,
        tasks.letor,
        tasks.generated_results,
        tasks.intents,
        tasks.generated_intents,
    )
    | {"navigation": _navigation},
    "model.name": _by_name(
        *models.NETWORKS,
        ranking.LambdaMART,
        ranking.grow_forest,
    ),
    "learner.name": _by_name(
        *learners.METHODS,
        ranking.RandomRanker,
        gre_metl.search,
        rl.GaussianPolicy,
    ),
    "learner.loss": LOSSES,
    "regularizer.name": _by_name(
        regularizers.Entropy,
        regularizers.MaxEntropy,
        regularizers.L2,
        inequality.theil,
        inequality.generalized_entropy,
        inequality.atkinson,
        inequality.gini,
        inequality.variance_of_logs,
    ),
}


def own_parts(settings: Settings, own: Own) -> dict[str, Any]:
    """Those of the user's objects that these settings name."""
    names = [
        (given | settings).get(key) for key in BUILT_IN for given in (DEFAULTS, POLICY_DEFAULTS)
    ]
    return {name: own[name] for name in names if isinstance(name, str) and name in own}


def build_tasks(settings: Settings, own: Own, read: dict[str, Any]) -> Splits:
    """A user's files are left in `read`, to serve for other splits and sizes of episode."""
    source, arguments = _look_up("data.name", settings, own), _arguments(settings, "data")
    if isinstance(source, Splits | rl.TaskFamily):
        check_names(arguments, ["name"], "key in [data]")
        splits: Any = source
    elif source in (tasks.image_folder, tasks.from_csv):
        sizes = {key: arguments.pop(key) for key in SPLIT_KEYS if key in arguments}
        file = {key: value for key, value in arguments.items() if key not in EPISODE_KEYS}
        name = repr([source.__name__, sorted(file.items())])
        if name not in read:
            read[name] = _call(source, "data", arguments, also=SPLIT_KEYS)
        defaults = inspect.signature(source).parameters
        whole = read[name].resized(*(arguments.get(k, defaults[k].default) for k in EPISODE_KEYS))
        splits = whole.split(seed=sizes.pop("split", 0), **sizes)
    else:
        splits = _call(source, "data", arguments)
    if isinstance(splits, rl.TaskFamily):  # it has no end of new tasks for each split
        splits = Splits._make([splits] * 3)
    if not isinstance(splits, Splits):
        raise ValueError(
            f"[data] must give mc.tasks.Splits or an mc.rl.TaskFamily, not a "
            f"{type(splits).__name__}."
        )
    return splits


def build_learner(settings: Settings, own: Own, train: Tasks) -> Learner:
    arguments, network = _learner_arguments(settings, own), []
    kind = _look_up("learner.name", DEFAULTS | settings, own)
    first = next(iter(inspect.signature(kind).parameters.values()), None)
    if (
        first
        and first.name not in arguments
        and (first.name == "model" or first.default is first.empty)
    ):
        network = [_build_model(settings, own, train)]
    return _call(kind, "learner", sizes_for(kind, train, ()) | arguments, *network)


def is_search(settings: Settings, own: Own) -> bool:
    return settings.get("learner.name") == "search" and "search" not in own


def build_search(settings: Settings, own: Own) -> tuple[Callable[..., Any], Settings]:
    """What builds the search's models, and its other arguments."""
    kind, fixed = _look_up("model.name", settings, own), _arguments(settings, "model")
    options = _learner_arguments(settings, own)
    for key in options.keys() & {"seed", "checkpoint", "device", "progress"}:
        raise ValueError(f"learner.{key} is the study's to set.")
    return partial(kind, **fixed), options


def _learner_arguments(settings: Settings, own: Own) -> Settings:
    arguments = _arguments(settings, "learner")
    if "loss" in arguments:
        arguments["loss"] = _look_up("learner.loss", settings, own)
    return arguments


def build_policy(settings: Settings, own: Own, family: rl.TaskFamily) -> rl.GaussianPolicy:
    if section(settings, "model"):
        raise ValueError("A policy has no [model]. Give its widths as learner.hidden.")
    kind = _look_up("learner.name", POLICY_DEFAULTS | settings, own)
    if isinstance(kind, type) and not issubclass(kind, rl.GaussianPolicy):
        raise ValueError(f"{family.name} needs a GaussianPolicy, not {kind.__name__}.")
    sizes = {"observations": family.observations, "actions": family.actions}
    takes = inspect.signature(kind).parameters
    if not any(each.kind is each.VAR_KEYWORD for each in takes.values()):
        sizes = {name: size for name, size in sizes.items() if name in takes}
    return _call(kind, "learner", sizes | _arguments(settings, "learner"))


def build_regularizer(settings: Settings, own: Own) -> Regularizer | None:
    if not section(settings, "regularizer"):
        return None
    kind = _look_up("regularizer.name", settings, own)
    arguments = _arguments(settings, "regularizer")
    if isinstance(kind, type) and issubclass(kind, Regularizer):
        return _call(kind, "regularizer", arguments)
    # Anything else is an index, and takes the keys that Inequality does not.
    shared = {key: arguments.pop(key) for key in ("weight", "examples") if key in arguments}
    _check_arguments(kind, "regularizer", arguments, 1, also=("weight", "examples"))
    return Inequality(partial(kind, **arguments), **shared)


def _build_model(settings: Settings, own: Own, train: Tasks) -> torch.nn.Module:
    kind, arguments = _look_up("model.name", settings, own), _arguments(settings, "model")
    zero_head = arguments.pop("zero_head", False)
    given = {"tasks": train} if kind is ranking.grow_forest else sizes_for(kind, train)
    arguments = given | arguments
    model = _call(kind, "model", arguments, also=("zero_head",))
    _check_flag("model.zero_head", zero_head)
    return models.zero_head(model) if zero_head else model


def _look_up(key: str, settings: Settings, own: Own) -> Any:
    if key not in settings:
        raise ValueError(f"The study needs a {key}, such as {next(iter(BUILT_IN[key]))!r}.")
    known = BUILT_IN[key] | dict(own)
    check_names([settings[key]], known, key)
    part = known[settings[key]]
    if key != "learner.loss" and isinstance(part, torch.nn.Module | Regularizer | Tasks):
        wanted = "Splits, or a function that returns them" if key == "data.name" else None
        raise ValueError(
            f"{key} {settings[key]!r} is a {type(part).__name__} object. Pass "
            f"{wanted or 'its class or its function, so that each run can build its own'}."
        )
    return part


def _arguments(settings: Settings, table: str) -> Settings:
    return {key: value for key, value in section(settings, table).items() if key != "name"}


def _call(
    kind: Callable[..., Any], table: str, keywords: Settings, *first: Any, also: Any = ()
) -> Any:
    _check_arguments(kind, table, keywords, len(first), also)
    return kind(*first, **keywords)


def _check_arguments(
    kind: Callable[..., Any], table: str, keywords: Settings, taken: int, also: Any
) -> None:
    if inspect.isbuiltin(kind):  # such as torch.std, which has no signature
        return
    signature = inspect.signature(kind)
    parameters = list(signature.parameters.values())[taken:]
    if not any(each.kind is each.VAR_KEYWORD for each in parameters):
        names = [each.name for each in parameters]
        check_names(keywords, ["name", *names, *also], f"key in [{table}]")
    for each in parameters:
        if isinstance(each.default, bool) and each.name in keywords:
            _check_flag(f"{table}.{each.name}", keywords[each.name])
    try:
        signature.bind(*[None] * taken, **keywords)
    except TypeError as error:
        raise ValueError(f"[{table}] is {error}.") from error


def _check_flag(name: str, value: Any) -> None:
    if not isinstance(value, bool):  # the text "false" would count as true
        raise ValueError(f"{name} must be true or false, without quotes, not {value!r}.")
