"""What all trials of a search share: how a model is built, and the batches that it trains on."""

import copy
import inspect
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from metacourse.checks import non_negative, one_of, positive, whole
from metacourse.devices import Device, bring_to, choose_device
from metacourse.gre_metl.optimizer import Transform, checked_scales
from metacourse.gre_metl.trainees import Batches, NetworkTrainee, Trainee, TreeTrainee
from metacourse.learners import Learner
from metacourse.learners.lambdamart import LambdaMART
from metacourse.learners.losses import Loss
from metacourse.learners.ranking_losses import pair_loss
from metacourse.models.groups import Grouping
from metacourse.models.heads import find_head
from metacourse.tasks import Ranking, Seed, Tasks
from metacourse.tasks.sizing import sizes_for
from metacourse.training.fit import check_tasks
from metacourse.training.isolation import seeded

Build = Callable[..., nn.Module]  # a class, a function, or a module to be copied
Scales = Mapping[str, float]

SCHEDULE = {"lr": 3e-3, "decay": 1.0}  # the choices that are not for `build`


@dataclass
class Recipe:
    """How each model is trained. docs/gre-metl.md explains the settings."""

    epochs: int = 8
    batches: int = 5
    tasks_per_batch: int = 5
    examples: str = "support"
    static: bool = True
    optimizer: str = "adam"
    scaling: str = "step"
    transform: Transform | None = None
    groups: Grouping | None = None
    loss: Loss | None = None
    inner_steps: int | None = None
    seed: int = 0

    def __post_init__(self) -> None:
        for name in ("epochs", "batches", "tasks_per_batch"):
            setattr(self, name, positive(name, getattr(self, name)))
        if self.inner_steps is not None:
            self.inner_steps = whole("inner_steps", self.inner_steps)
        self.seed = whole("seed", self.seed)
        one_of("examples", self.examples, "support", "all")
        one_of("static", self.static, True, False)


class Workshop:
    def __init__(self, build: Build, tasks: Tasks, recipe: Recipe, device: Device | None) -> None:
        check_tasks(tasks)
        if not callable(build):
            raise TypeError(f"Expected a model, or its class or function, but got {build!r}.")
        self.build, self.recipe, self.device = build, recipe, choose_device(device)
        self.tasks = tasks.to(self.device)
        self._loss = recipe.loss or default_loss(tasks)
        # An episode's labels are arbitrary, so a classifier trains on the classes behind them.
        self._classes: Tensor | None = None
        if hasattr(tasks, "class_names"):
            self._classes = torch.tensor(sorted(tasks.class_names), device=self.device)
        self._static: Batches = []

    def start(self, choices: Mapping[str, Any]) -> Trainee:
        """Equal choices give equal weights, so trials differ by their actions alone."""
        design = {name: value for name, value in choices.items() if name not in SCHEDULE}
        with seeded(self.recipe.seed, torch.device("cpu")):
            model = self._model(design)
            if isinstance(model, LambdaMART):
                return TreeTrainee(model.to(self.device), self.recipe)
            if not isinstance(model, nn.Module) or isinstance(model, Learner):
                raise TypeError(
                    f"A search trains a module or LambdaMART, not {type(model).__name__}."
                )
            classes = None if self._classes is None else len(self._classes)
            if classes and (outputs := find_head(model).out_features) != self.tasks.ways:
                raise ValueError(
                    f"The tasks are {self.tasks.ways}-way, but the model's head has {outputs} "
                    "outputs. The head is the layer named `head`, or else the last linear one."
                )
            return NetworkTrainee(model.to(self.device), self.recipe, self._loss, classes)

    def epoch(
        self, trainee: Trainee, choices: Mapping[str, Any], scales: Scales, trial: int, epoch: int
    ) -> None:
        recipe = self.recipe
        lr, decay = (non_negative(name, choices.get(name, SCHEDULE[name])) for name in SCHEDULE)
        if recipe.static:
            batches = self._static = self._static or self._draw(trainee, recipe.seed)
        else:
            batches = self._draw(trainee, (recipe.seed, trial, epoch))
        with seeded((recipe.seed, epoch), self.device):
            trainee.epoch(batches, lr * decay**epoch, checked_scales(scales, trainee.groups))

    def replay(
        self, choices: Mapping[str, Any], schedule: Sequence[Scales], trial: int = 0
    ) -> Iterator[Learner]:
        """The learner after each epoch of a given schedule."""
        trainee = self.start(choices)
        for epoch, scales in enumerate(schedule):
            self.epoch(trainee, choices, scales, trial, epoch)
            yield copy.deepcopy(trainee.learner)

    def _model(self, design: dict[str, Any]) -> Any:
        if isinstance(self.build, nn.Module):
            if design:
                raise ValueError(
                    f"To choose {', '.join(design)}, pass the model's class or function."
                )
            return copy.deepcopy(self.build)
        arguments = sizes_for(self.build, self.tasks) | design
        try:
            inspect.signature(self.build).bind(**arguments)
        except TypeError as error:
            raise ValueError(f"The model cannot be built from {arguments}: {error}.") from None
        # A function may hand out the same layers each time, and no trial may train those.
        return copy.deepcopy(self.build(**arguments))

    def _draw(self, trainee: Trainee, seed: Seed) -> Batches:
        recipe, batches = self.recipe, []
        for number in range(recipe.batches):
            stream = *([seed] if isinstance(seed, int) else seed), 1, number, 0
            drawn = bring_to(trainee.learner, self.tasks.sample(recipe.tasks_per_batch, stream))
            if self._classes is not None:
                ids = torch.searchsorted(self._classes, drawn.classes)
                support_y, query_y = (ids.gather(1, y) for y in (drawn.support_y, drawn.query_y))
                drawn = drawn._replace(support_y=support_y, query_y=query_y)
            batches.append(drawn.pooled(queries=recipe.examples == "all"))
        return batches


def default_loss(tasks: Tasks) -> Loss:
    if isinstance(tasks, Ranking):
        return pair_loss
    return F.mse_loss if tasks.ways is None else F.cross_entropy


def train(
    build: Build,
    tasks: Tasks,
    choices: Mapping[str, Any] | None = None,
    scales: Scales | Sequence[Scales] | None = None,
    *,
    device: Device | None = None,
    **recipe: Any,
) -> list[Learner]:
    """One trial whose actions are yours. Returns the learner after each epoch.

    Args:
        choices: "lr", "decay" and the arguments of `build`.
        scales: For each group, or a list of those with one for each epoch.
        recipe: As for `search`. With `transform=` this is the paper's Algorithm 1.
    """
    workshop = Workshop(build, tasks, Recipe(**recipe), device)
    if not isinstance(scales, Sequence):
        scales = [scales or {}] * workshop.recipe.epochs
    return list(workshop.replay(choices or {}, scales))
