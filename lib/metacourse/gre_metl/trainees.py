"""What a search needs of a model: train an epoch with given scales, and be a learner after it."""

import copy
from collections.abc import Mapping
from contextlib import nullcontext
from typing import TYPE_CHECKING, Protocol

import torch
from torch import Tensor, nn
from torch.backends import cudnn

from metacourse.gre_metl.optimizer import ScaledOptimizer
from metacourse.learners import FineTuner, Learner
from metacourse.learners.boosting import Grower
from metacourse.learners.lambdamart import LambdaMART
from metacourse.learners.losses import Loss, checked_loss
from metacourse.models.heads import find_head, zero_head

if TYPE_CHECKING:
    from metacourse.gre_metl.workshop import Recipe

Batches = list[tuple[Tensor, Tensor]]

STEPS, STEPS_WITH_NEW_HEAD = 3, 10
TREES_AN_EPOCH = 5


class Trainee(Protocol):
    groups: list[str]

    @property
    def learner(self) -> Learner:
        """The model so far, which adapts at the last epoch's rates."""

    @property
    def size(self) -> int:
        """How many numbers it holds."""

    def epoch(self, batches: Batches, lr: float, scales: Mapping[str, float]) -> None: ...


class NetworkTrainee:
    """With `classes`, it trains under a head for all of them, and adapts from a head of zeros."""

    def __init__(self, model: nn.Module, recipe: "Recipe", loss: Loss, classes: int | None) -> None:
        self._pupil, steps = model, STEPS
        if classes is not None:
            self._pupil, steps = _with_wider_head(model, classes), STEPS_WITH_NEW_HEAD
            find_head(zero_head(model)).requires_grad_()  # it is new, even on a frozen model
        steps = steps if recipe.inner_steps is None else recipe.inner_steps
        self.learner = FineTuner(model, 0, steps, optimizer=recipe.optimizer, loss=loss)
        self.size = sum(weight.numel() for weight in model.parameters())
        settings = recipe.optimizer, recipe.scaling, recipe.transform, recipe.groups
        self._optimizer = ScaledOptimizer(self._pupil, 0, *settings)
        self.groups = list(self._optimizer.groups)
        self._modes = FineTuner(self._pupil)  # which keeps frozen parts out of training mode
        # A fresh Adam cancels a constant gradient scale exactly.
        self._adapts_scaled = (recipe.optimizer, recipe.scaling) != ("adam", "gradient")

    def epoch(self, batches: Batches, lr: float, scales: Mapping[str, float]) -> None:
        self._optimizer.lr = self.learner.inner_lr = lr
        self._modes.train()
        # cuDNN's recurrent layers have no backward pass in evaluation mode, where frozen ones stay.
        resting = any(isinstance(m, nn.RNNBase) and not m.training for m in self._pupil.modules())
        with torch.enable_grad(), cudnn.flags(enabled=False) if resting else nullcontext():
            for x, y in batches:
                # A copy, since the same batch passes again and the model may change it in place.
                loss = checked_loss(self.learner.loss, self._pupil(x.clone()), y)
                self._optimizer.step(loss, scales)
        self._modes.eval().zero_grad()
        if self._adapts_scaled:
            by_weight = {w: scales[k] for k, own in self._optimizer.groups.items() for w in own}
            self.learner.scales = [float(by_weight.get(w, 1)) for w in self._pupil.parameters()]


def _with_wider_head(model: nn.Module, classes: int) -> nn.Module:
    """A twin that shares every tensor but its head's."""
    shared = {id(tensor): tensor for tensor in (*model.parameters(), *model.buffers())}
    twin = copy.deepcopy(model, shared)
    head = find_head(twin)
    wide = nn.Linear(head.in_features, classes, head.bias is not None).to(head.weight)
    head.weight, head.bias, head.out_features = wide.weight, wide.bias, classes
    return twin


class TreeTrainee:
    """Boosting is descent on the scores, so a scale on the step is a scale on the shrinkage."""

    groups = ["new trees", "adaptation"]

    def __init__(self, learner: LambdaMART, recipe: "Recipe") -> None:
        for name in ("transform", "groups", "loss"):
            if getattr(recipe, name) is not None:
                raise ValueError(f"{name} is for networks. LambdaMART has its own.")
        self.learner = learner
        if recipe.inner_steps is not None:
            learner.inner_steps = recipe.inner_steps
        self._batches: Batches = []

    @property
    def size(self) -> int:
        """A feature and a threshold for each split, and a value for each leaf."""
        return self.learner.trees + 3 * int(self.learner.forest.thresholds.isfinite().sum())

    def epoch(self, batches: Batches, lr: float, scales: Mapping[str, float]) -> None:
        if batches is not self._batches:
            self._batches = batches
            self._grower = Grower(*map(torch.cat, zip(*batches, strict=True)))
        learner = self.learner
        self._grower.grow(learner.forest, TREES_AN_EPOCH, lr * scales["new trees"], learner.l2)
        learner.inner_lr = lr * scales["adaptation"]
