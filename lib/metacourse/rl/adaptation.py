"""The inner loop: policy-gradient updates on one batch of tasks."""

import math
from typing import NamedTuple

import torch
from torch import Tensor
from torch.distributions import Normal

from metacourse.checks import whole
from metacourse.models import GaussianPolicy
from metacourse.models.policy import tasks_at_once
from metacourse.rl.advantages import advantages
from metacourse.rl.families import TaskFamily
from metacourse.rl.rollouts import Rollouts, checked_tasks, roll_out
from metacourse.tasks import Seed
from metacourse.tasks.sampling import seed_number

FEWEST_STEPS = 200  # of a task, that thinning leaves


class Experience(NamedTuple):
    """Rollouts, ready to learn from. Every field is tasks × rollouts × steps × …."""

    observations: Tensor
    actions: Tensor
    advantages: Tensor
    shares: Tensor  # of each step in its task's mean

    @classmethod
    def of(cls, rollouts: Rollouts, discount: float) -> "Experience":
        gains = advantages(rollouts, discount)
        return cls(rollouts.observations, rollouts.actions, gains, rollouts.shares)

    def mean(self, values: Tensor) -> Tensor:
        """Each task's mean over its steps."""
        return (self.shares * values).sum((1, 2))

    def thinned(self, fraction: float) -> "Experience":
        """A random part of each task's steps, spread evenly over its rollouts and their length."""
        steps = self.shares.shape[1:].numel()
        if (count := max(FEWEST_STEPS, math.ceil(fraction * steps))) >= steps:
            return self
        reached = self.shares.flatten(1).double().cumsum(1)
        marks = torch.arange(1, count + 1) - torch.rand(len(reached), count, dtype=torch.float64)
        picks = torch.searchsorted(reached, marks.to(reached.device) / count * reached[:, -1:])
        rows = torch.arange(len(picks), device=picks.device)[:, None]
        seen, actions, gains, shares = (field.flatten(1, 2)[rows, picks][:, None] for field in self)
        return Experience(seen, actions, gains, torch.full_like(shares, 1 / count))


def log_likelihood(distribution: Normal, actions: Tensor) -> Tensor:
    """ln π, up to a constant. A task has one spread, so this is cheaper than `log_prob`."""
    std = distribution.scale[:, :1, :1]
    z = (actions - distribution.loc) * std.reciprocal()
    return -0.5 * (z * z).sum(-1) - std.log().sum(-1)


class Gradient:
    """Each task's gradient of the policy-gradient loss, −mean(A log π), at its row of `weights`."""

    def __init__(
        self, policy: GaussianPolicy, weights: Tensor, batch: Experience, graph: bool = False
    ) -> None:
        self.weights = weights.detach().requires_grad_()
        size, parts = 2 * tasks_at_once(batch.observations), []
        with torch.enable_grad():
            # Autograd retraces this order, so a Hessian product needs little new memory.
            for rows, *fields in zip(*(x.split(size) for x in (self.weights, *batch)), strict=True):
                part = Experience(*fields)
                acting = policy(part.observations, rows)
                log_p = log_likelihood(acting, part.actions)
                # No task's loss depends on another's row, so one backward pass serves them all.
                loss = -part.mean(part.advantages * log_p).sum()
                (slopes,) = torch.autograd.grad(loss, rows, create_graph=graph)
                parts.append((slopes, log_p, acting.mean.detach(), acting.stddev.detach()))
            self.value, self.log_likelihood, mean, std = map(torch.cat, zip(*parts, strict=True))
        self.distribution = Normal(mean, std, validate_args=False)

    def hessian_product(self, vectors: Tensor) -> Tensor:
        return torch.autograd.grad(self.value, self.weights, vectors, retain_graph=True)[0]


class Update(NamedTuple):
    """θ' ← θ' − rate × gradient."""

    rate: float
    batch: Experience
    gradient: Gradient

    @property
    def result(self) -> Tensor:
        return self.gradient.weights.detach() - self.rate * self.gradient.value.detach()

    def jacobian_product(self, vectors: Tensor) -> Tensor:
        """(I − αH)v: how the result moves with the weights. The matrix is symmetric."""
        return vectors - self.rate * self.gradient.hessian_product(vectors)


def update(
    policy: GaussianPolicy, weights: Tensor, batch: Experience, number: int, graph: bool = False
) -> Update:
    """Each task's update `number`, from 0. Only with `graph` has it a `jacobian_product`."""
    return Update(policy.rate(number), batch, Gradient(policy, weights, batch, graph))


class Stage(NamedTuple):
    """A batch of tasks after some updates."""

    weights: Tensor  # tasks × weights
    rollouts: Rollouts  # made with those weights


def adapt(
    policy: GaussianPolicy,
    family: TaskFamily,
    tasks: Tensor,
    steps: int = 3,
    rollouts: int = 40,
    seed: Seed = 0,
) -> list[Stage]:
    """Each of `tasks` after 0 to `steps` updates. The policy itself does not change."""
    tasks, stages = checked_tasks(policy, family, tasks, rollouts), list[Stage]()
    with torch.inference_mode(False):
        weights = policy.weights().detach().repeat(len(tasks), 1)
        for number in range(whole("steps", steps) + 1):
            if stages:
                batch = Experience.of(stages[-1].rollouts, policy.discount)
                weights = update(policy, weights, batch, number - 1).result
            noise = seed_number(seed, f"update {number}")
            stages.append(Stage(weights, roll_out(policy, family, tasks, rollouts, noise, weights)))
    return stages
