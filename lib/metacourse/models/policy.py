"""A policy for continuous actions, and the rates at which it adapts."""

import math
from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import torch
from torch import Tensor, nn
from torch.distributions import Normal

from metacourse.checks import non_negative, positive, share, whole
from metacourse.devices import bring_to

LEAST_LOG_STD = math.log(1e-6)
CACHE_ROWS = 4000  # on a CPU, this many observations at a time stay in the cache


def tasks_at_once(observations: Tensor) -> int:
    """How many tasks to take together, of tasks × … × numbers."""
    rows = max(1, observations.shape[1:-1].numel())
    return max(1, CACHE_ROWS // rows if observations.is_cpu else len(observations))


class GaussianPolicy(nn.Module):
    """π(a | s): a normal distribution with a ReLU network's mean and a learned spread.

    Args:
        observations, actions: How many numbers each has.
        hidden: The network's widths.
        inner_lr: α, the rate of the first policy-gradient update on a new task.
        inner_steps: Updates in meta-training. With 0, `meta_train` is ordinary pretraining.
        later_lr: The rate of each further update; by default half of α.
        discount: γ, by which an update weighs later rewards. Reported returns are undiscounted.
        task_inputs: For an oracle: how many numbers of the task itself it is shown.
    """

    def __init__(
        self,
        observations: int = 2,
        actions: int = 2,
        hidden: Sequence[int] = (100, 100),
        *,
        inner_lr: float = 0.1,
        inner_steps: int = 1,
        later_lr: float | None = None,
        discount: float = 0.99,
        task_inputs: int = 0,
    ) -> None:
        super().__init__()
        self.observations = positive("observations", observations)
        self.actions = positive("actions", actions)
        self.hidden = [positive("a hidden width", width) for width in hidden]
        self.inner_lr = non_negative("inner_lr", inner_lr)
        self.inner_steps = whole("inner_steps", inner_steps)
        self.later_lr = None if later_lr is None else non_negative("later_lr", later_lr)
        self.discount = share("discount", discount)
        self.task_inputs = whole("task_inputs", task_inputs)
        self.provenance: dict[str, Any] = {}  # how it was trained; kept in checkpoints

        self.log_std = nn.Parameter(torch.zeros(actions))
        widths = [observations + task_inputs, *hidden, actions]
        layers = [nn.Linear(*pair) for pair in pairwise(widths)]
        for layer in layers:
            nn.init.xavier_uniform_(layer.weight)
            nn.init.zeros_(layer.bias)
        self.layers = nn.ModuleList(layers)

    def rate(self, update: int) -> float:
        """The size of a task's update number `update`, counted from 0."""
        if update == 0:
            return self.inner_lr
        return self.inner_lr / 2 if self.later_lr is None else self.later_lr

    def weights(self) -> Tensor:
        """θ as one vector."""
        return nn.utils.parameters_to_vector(self.parameters())

    def set_weights(self, weights: Tensor) -> None:
        """Copy one vector, such as a task's adapted weights, into θ."""
        with torch.no_grad():
            for own, new in zip(self.parameters(), self.unpack(weights[None]), strict=True):
                own.copy_(new.view_as(own))

    def forward(self, observations: Tensor, weights: Tensor | None = None) -> Normal:
        """The distribution of each number of the action, for … × observations.

        `weights` replaces θ. If it is tasks × weights, then the observations are tasks × … ×
        observations, and each task acts with its own row.
        """
        x = bring_to(self, observations)
        weights = self.weights() if weights is None else bring_to(self, weights)
        inputs = self.observations + self.task_inputs
        if x.shape[-1:] != (inputs,) or x.shape[: weights.ndim - 1] != weights.shape[:-1]:
            wanted = [*weights.shape[:-1], "…", inputs]
            raise ValueError(
                f"This policy takes observations of shape {' × '.join(map(str, wanted))}, not "
                f"{tuple(x.shape)}."
            )
        log_std, *layers = self.unpack(self._holding_frozen(weights).view(-1, weights.shape[-1]))
        rows = x.reshape(len(log_std), -1, inputs)
        parts = zip(*(each.split(tasks_at_once(rows)) for each in (rows, *layers)), strict=True)
        mean = torch.cat([self.mean(*part) for part in parts]).view(*x.shape[:-1], self.actions)
        std = self.std(log_std).view(*weights.shape[:-1], *[1] * (x.ndim - weights.ndim), -1)
        return Normal(mean, std, validate_args=False)

    def _holding_frozen(self, weights: Tensor) -> Tensor:
        """No derivative reaches a frozen parameter's place, so neither loop moves it."""
        if all(own.requires_grad for own in self.parameters()):
            return weights
        free = [own.new_full([own.numel()], own.requires_grad) for own in self.parameters()]
        return weights.where(torch.cat(free).bool(), weights.detach())

    def unpack(self, weights: Tensor) -> list[Tensor]:
        """tasks × weights as the log of the spread, then each layer's matrix and bias."""
        shapes = [weight.shape for weight in self.parameters()]
        pieces = weights.split([shape.numel() for shape in shapes], dim=1)
        return [x.view(len(x), -1, shape[-1]) for x, shape in zip(pieces, shapes, strict=True)]

    @staticmethod
    def mean(x: Tensor, *layers: Tensor) -> Tensor:  # tasks × rows × inputs
        """The network. A subclass may change this and `std`, which act and learn alike."""
        for index in range(0, len(layers), 2):
            matrix, bias = layers[index : index + 2]
            x = torch.baddbmm(bias, x.relu_() if index else x, matrix.mT)
        return x  # tasks × rows × actions

    @staticmethod
    def std(log_std: Tensor) -> Tensor:
        return log_std.clamp(min=LEAST_LOG_STD).exp()
