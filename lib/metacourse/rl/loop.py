"""Meta-training a policy."""

import warnings
from contextlib import nullcontext

import torch

from metacourse.checks import positive
from metacourse.devices import Device, choose_device
from metacourse.models import GaussianPolicy
from metacourse.regularizers import Inequality
from metacourse.rl.evaluation import evaluate
from metacourse.rl.families import TaskFamily
from metacourse.rl.fleeing import FleeingWarning, fleeing
from metacourse.rl.history import PolicyHistory
from metacourse.rl.rollouts import check_fit
from metacourse.rl.run import Plan, Run
from metacourse.training import Score
from metacourse.training.driver import Validation, drive
from metacourse.training.files import PathLike


def meta_train(
    policy: GaussianPolicy,
    family: TaskFamily,
    steps: int = 100,
    tasks_per_step: int = 20,
    rollouts: int = 20,
    regularizer: Inequality | None = None,
    seed: int = 0,
    *,
    max_kl: float = 0.01,
    fisher_share: float = 0.1,
    validation: TaskFamily | None = None,
    validate_every: int | None = None,
    validation_tasks: int = 40,
    checkpoint: PathLike | None = None,
    device: Device | None = None,
    progress: bool = True,
) -> PolicyHistory:
    """Train `policy` in place by MAML-TRPO. It resumes as `mc.meta_train` does.

    Args:
        rollouts: For each task, before each update and after the last.
        regularizer: An index of the tasks' losses before adaptation, which makes this TAML.
        seed: Decides the tasks and the actions. Seed the initial weights with `torch.manual_seed`.
        max_kl: How far one step may move the adapted policies.
        fisher_share: The part of the rollouts' steps from which the Fisher matrix is estimated,
            but at least 200 a task. The gradient and the line search use them all.
    """
    check_fit(policy, family)
    plan = Plan(steps, tasks_per_step, regularizer, seed, rollouts, max_kl, fisher_share)
    run = Run(policy.to(choose_device(device)), family, plan)
    watch = None
    if validation is not None:
        check_fit(policy, validation)
        count = positive("validation_tasks", validation_tasks)

        def score() -> Score:
            updates = policy.inner_steps
            return evaluate(
                policy, validation, updates, count, rollouts=rollouts, split="validation"
            )[-1]

        watch = Validation(score, validation.describe() | {"tasks": count})
    with torch.inference_mode(False):
        drive(run, nullcontext(run.advance), watch, validate_every, checkpoint, progress)
    if message := fleeing(run):
        warnings.warn(message, FleeingWarning, stacklevel=2)
    if plan.max_kl and plan.steps >= 5 and not any(run.history.kl):
        warnings.warn(
            "The line search refused every step, so the policy has not changed. Check that the "
            "rewards depend on the actions, or lower inner_lr.",
            stacklevel=2,
        )
    return run.history
