"""Letting a policy act in all tasks and rollouts at once."""

from typing import NamedTuple

import torch
from torch import Tensor, nn

from metacourse.checks import positive
from metacourse.devices import bring_to, device_of
from metacourse.models import GaussianPolicy
from metacourse.rl.families import RETURN, TaskFamily
from metacourse.tasks import Seed
from metacourse.training.isolation import seeded

MOST_STEPS = 10**8  # in one batch; the TAML paper's batch has 80,000


class Rollouts(NamedTuple):
    """Every field is tasks × rollouts × steps × …. A rollout that ends early is padded."""

    observations: Tensor  # before each action; after the end, the last one
    actions: Tensor
    rewards: Tensor  # 0 after the end
    running: Tensor  # 1 up to the end, then 0

    @property
    def returns(self) -> Tensor:
        """Each task's undiscounted return, averaged over its rollouts."""
        return RETURN.measure(self.rewards, self.running)

    @property
    def shares(self) -> Tensor:
        """Each step's weight in a mean over its task's steps."""
        return self.running / self.running.sum((1, 2), keepdim=True)


def roll_out(
    policy: GaussianPolicy,
    family: TaskFamily,
    tasks: Tensor,
    rollouts: int = 20,
    seed: Seed = 0,
    weights: Tensor | None = None,
) -> Rollouts:
    """`rollouts` attempts at each of `tasks`, with θ or with a row of `weights` for each task.

    The noise in the actions depends on `seed` alone, and is the same on every device.
    """
    tasks = checked_tasks(policy, family, tasks, rollouts)
    weights = policy.weights() if weights is None else bring_to(policy, weights)
    with torch.no_grad(), seeded(seed, device_of(policy)):
        log_std, *layers = policy.unpack(weights.detach().expand(len(tasks), -1))
        noise = torch.randn(family.horizon, len(tasks), rollouts, family.actions)
        noise = bring_to(policy, noise) * policy.std(log_std)
        family = family.like(weights)
        tasks = tasks[:, None].repeat(1, rollouts, 1)
        states, steps = family.start(tasks), list[tuple[Tensor, ...]]()
        for jitter in noise:
            seen = family.observe(states)
            if not steps:
                _check(
                    family, "start and observe", "observations", seen, tasks, family.observations
                )
            # Either way a copy, since `step` may change the states in place.
            seen = torch.cat([seen, tasks] if policy.task_inputs else [seen], -1).to(jitter.dtype)
            actions = policy.mean(seen, *layers).add_(jitter)
            outcome = family.step(tasks, states, actions.clone())
            if not steps:
                _check_outcome(family, outcome, states)
            states, rewards, ends = outcome
            steps.append((seen, actions, rewards.clone(), ends.clone()))
    return _padded(*(torch.stack(field, 2) for field in zip(*steps, strict=True)))


def _padded(seen: Tensor, actions: Tensor, rewards: Tensor, ends: Tensor) -> Rollouts:
    """What a family does after a rollout's end never counts, even if it is NaN."""
    running = ends.cumsum(-1) == ends
    last = running.sum(-1, keepdim=True).clamp(max=ends.shape[-1] - 1)
    final = seen.take_along_dim(last[..., None], 2).nan_to_num(0, 0, 0)
    return Rollouts(
        seen.where(running[..., None], final),
        actions.where(running[..., None], 0),
        rewards.to(actions.dtype).where(running, 0),
        running.to(actions.dtype),
    )


def check_fit(policy: GaussianPolicy, family: TaskFamily) -> None:
    """Refuse a policy and a family that do not go together."""
    if not isinstance(policy, GaussianPolicy):
        raise TypeError(f"policy must be an mc.rl.GaussianPolicy, not {type(policy).__name__}.")
    if not isinstance(family, TaskFamily):
        raise TypeError(f"The tasks must be a family such as mc.rl.Navigation(), not {family!r}.")
    stock = type(policy).forward is GaussianPolicy.forward
    stock &= all(type(layer) is nn.Linear for layer in policy.layers)
    if not stock or len([*policy.parameters()]) != 1 + 2 * len(policy.layers):
        raise TypeError(
            "Rollouts would not follow this policy's own forward, layers or parameters. In a "
            "subclass of GaussianPolicy, change only the methods `mean` and `std`."
        )
    if family.metric is not RETURN:
        raise TypeError("A family is scored by its return. Put what you measure in the rewards.")
    for size in ("observations", "actions", "horizon"):
        positive(f"{type(family).__name__}.{size}", getattr(family, size, None))
    if (policy.observations, policy.actions) != (family.observations, family.actions):
        raise ValueError(
            f"{family.name} needs GaussianPolicy(observations={family.observations}, actions="
            f"{family.actions}), but this one has {policy.observations} and {policy.actions}."
        )


def checked_tasks(
    policy: GaussianPolicy, family: TaskFamily, tasks: Tensor, rollouts: int
) -> Tensor:
    check_fit(policy, family)
    tasks = bring_to(policy, torch.as_tensor(tasks))
    if tasks.ndim != 2 or not len(tasks):
        raise ValueError(f"The tasks must have shape count × numbers, not {tuple(tasks.shape)}.")
    if policy.task_inputs not in (0, tasks.shape[1]):
        raise ValueError(f"An oracle of {family.name} needs task_inputs={tasks.shape[1]}.")
    if (count := len(tasks) * positive("rollouts", rollouts) * family.horizon) > MOST_STEPS:
        raise ValueError(f"A batch has at most {MOST_STEPS:,} steps in all, not {count:,}.")
    return tasks


def _check_outcome(family: TaskFamily, outcome: object, states: Tensor) -> None:
    if not isinstance(outcome, tuple) or len(outcome) != 3:
        raise ValueError(
            f"{type(family).__name__}.step must return three tensors: the next states, the "
            "rewards, and which rollouts end."
        )
    _check(family, "step", "states", outcome[0], states, *states.shape[2:])
    _check(family, "step", "rewards", outcome[1], states)
    _check(family, "step", "ends", outcome[2], states)
    if outcome[2].dtype != torch.bool:
        raise ValueError(f"{type(family).__name__}.step must mark ends with True and False.")


def _check(
    family: TaskFamily, method: str, what: str, given: object, like: Tensor, *numbers: int
) -> None:
    shape = (*like.shape[:2], *numbers)
    if not isinstance(given, Tensor) or given.shape != shape:
        found = tuple(given.shape) if isinstance(given, Tensor) else f"a {type(given).__name__}"
        raise ValueError(
            f"{type(family).__name__}.{method} must give {what} of shape {shape}, which is tasks "
            f"× rollouts{' × numbers' * len(numbers)}, not {found}."
        )
    if given.device != like.device:
        raise ValueError(
            f"{type(family).__name__}.{method} must give {what} on {like.device}, as the tasks "
            "are. Make new tensors with torch.zeros_like or tasks.new_zeros."
        )
