"""The state of one run of MAML-TRPO, and the step that advances it."""

from dataclasses import dataclass

import torch
from torch import Tensor

from metacourse.checks import non_negative, positive, share
from metacourse.learners.weights import trainable_weights
from metacourse.models import GaussianPolicy
from metacourse.regularizers import Inequality
from metacourse.rl.adaptation import Experience, Update, update
from metacourse.rl.families import TaskFamily
from metacourse.rl.history import PolicyHistory
from metacourse.rl.penalty import Penalty
from metacourse.rl.rollouts import Rollouts, roll_out
from metacourse.rl.surrogate import Surrogate
from metacourse.rl.trpo import line_search, natural_step
from metacourse.training.isolation import seeded
from metacourse.training.state import Budget, RunState

DEFAULT_WEIGHT = 0.1  # at 1, the index pulls harder than the return does


@dataclass
class Plan(Budget):
    """The settings that decide where a run ends. `meta_train` explains them."""

    regularizer: Inequality | None
    rollouts: int
    max_kl: float
    fisher_share: float

    def __post_init__(self) -> None:
        if not isinstance(self.regularizer, Inequality | None):
            raise TypeError(
                "A policy's regularizer must be an index, such as "
                f"mc.Inequality(mc.inequality.theil, weight=0.1), not {self.regularizer!r}."
            )
        super().__post_init__()
        self.regularizer = self.regularizer and self.regularizer.with_default(DEFAULT_WEIGHT)
        self.rollouts = positive("rollouts", self.rollouts)
        self.max_kl = non_negative("max_kl", self.max_kl)
        self.fisher_share = share("fisher_share", self.fisher_share)
        if self.rollouts < 2:
            raise ValueError("rollouts must be at least 2, so that one can be told from another.")
        if self.fisher_share == 0:
            raise ValueError("fisher_share must be above 0.")


class Run(RunState):
    learner: GaussianPolicy
    tasks: TaskFamily
    plan: Plan
    history: PolicyHistory

    def __init__(self, policy: GaussianPolicy, family: TaskFamily, plan: Plan) -> None:
        if plan.regularizer and not policy.inner_steps:
            raise ValueError("An index compares tasks before adaptation: inner_steps cannot be 0.")
        if not trainable_weights(policy):
            raise ValueError("This policy has no trainable parameters.")
        super().__init__(policy, family, plan, PolicyHistory(family.metric.name, family.name))

    @property
    def step(self) -> int:
        return len(self.history)

    def advance(self) -> None:
        """One iteration of Algorithm 2, with TRPO as its outer step."""
        plan = self.plan
        with torch.enable_grad(), seeded((plan.seed, self.step), self.device):
            surrogate, before, after = self.sample()
            gradient, pull = surrogate.gradient(), surrogate.penalty_gradient()
            self._check_finite(gradient + pull)
            step = natural_step(gradient + pull, surrogate.fisher(plan.fisher_share), plan.max_kl)
            theta, kl = line_search(surrogate.trial, surrogate.theta, step, plan.max_kl)
        self.learner.set_weights(theta)
        self._note(before, after, kl, surrogate.penalty, pull.norm() / gradient.norm())

    def sample(self) -> tuple[Surrogate, Rollouts, Rollouts]:
        """This step's objective, with the rollouts before and after adaptation."""
        policy, family, plan = self.learner, self.tasks, self.plan
        tasks = family.sample(plan.tasks_per_step, (plan.seed, self.step))
        weights = policy.weights().detach().expand(len(tasks), -1)
        updates: list[Update] = []
        batches = []
        for number in range(policy.inner_steps + 1):
            seed = plan.seed, self.step, number
            batches.append(roll_out(policy, family, tasks, plan.rollouts, seed, weights))
            experience = Experience.of(batches[-1], policy.discount)
            if number < policy.inner_steps:
                updates.append(update(policy, weights, experience, number, graph=True))
                weights = updates[-1].result
        self._check_finite(batches[0].rewards)
        penalty = Penalty(plan.regularizer, batches[0], family) if plan.regularizer else None
        return Surrogate(policy, updates, experience, penalty), batches[0], batches[-1]

    def _check_finite(self, values: Tensor) -> None:
        if not values.isfinite().all():
            raise FloatingPointError(
                f"The rewards or the gradient turned NaN or infinite at step {self.step + 1}. The "
                "policy keeps its weights from before that step. Lower inner_lr, and check the "
                "observations and rewards."
            )

    def _note(
        self, before: Rollouts, after: Rollouts, kl: float, penalty: Penalty | None, pull: Tensor
    ) -> None:
        history, reached = self.history, after.returns.mean().item()
        history.metric.append(reached)
        history.loss.append(-reached)
        history.objective.append(-reached)
        history.initial_return.append(before.returns.mean().item())
        history.kl.append(kl)
        if penalty is not None:
            history.index.append(penalty.index.item())
            history.objective[-1] += penalty.weight * history.index[-1]
            history.initial_loss.append(penalty.losses.mean().item())
            history.pull.append(pull.item())
