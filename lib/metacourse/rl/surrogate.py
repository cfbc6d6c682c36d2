"""The outer objective of MAML-TRPO near θ, from one batch of tasks (TAML, Algorithm 2)."""

from functools import cached_property

import torch
from torch import Tensor
from torch.distributions import Normal, kl_divergence

from metacourse.models import GaussianPolicy
from metacourse.rl.adaptation import Experience, Update, log_likelihood, update
from metacourse.rl.penalty import Penalty
from metacourse.rl.trpo import Product


class Surrogate:
    """S + λP: S stands in for the loss after adaptation, and P for the index before it.

    Args:
        updates: The inner loop as it ran at θ, with its graphs. Empty in pretraining.
        after: What the adapted policies then did.
    """

    def __init__(
        self,
        policy: GaussianPolicy,
        updates: list[Update],
        after: Experience,
        penalty: Penalty | None = None,
    ) -> None:
        self.policy, self.updates, self.after, self.penalty = policy, updates, after, penalty
        self.theta = policy.weights().detach()
        self._adapted = updates[-1].result if updates else self._for_each_task(self.theta)

    @cached_property
    def _last(self) -> Update:
        """At θ, S has the slope of one more policy-gradient loss."""
        return update(self.policy, self._adapted, self.after, len(self.updates))

    def gradient(self) -> Tensor:
        """∇S, through the inner loop."""
        return _backward(self.updates, self._last.gradient.value).mean(0)

    def penalty_gradient(self) -> Tensor:
        """λ∇P."""
        if self.penalty is None:
            return torch.zeros_like(self.theta)
        first = self.updates[0].gradient
        change = self.penalty.change(first.log_likelihood - first.log_likelihood.detach())
        return torch.autograd.grad(change, first.weights, retain_graph=True)[0].sum(0)

    def fisher(self, fraction: float = 1.0) -> Product:
        """The Hessian at θ of the adapted policies' mean KL divergence: the mean of JᵀFJ.

        J is the inner loop's Jacobian, and F an adapted policy's Fisher matrix. Both are
        estimated from `fraction` of the steps.
        """
        updates = self.updates if fraction == 1 else self._thinned_updates(fraction)
        after, weights = self.after.thinned(fraction), self._adapted.clone().requires_grad_()
        now = self.policy(after.observations, weights)
        # F = Dᵀ M D. D is the Jacobian of the mean and the spread, in which M is diagonal.
        outputs = now.mean, now.stddev
        metric = after.shares[..., None] / now.variance.detach()
        probes = [torch.zeros_like(output, requires_grad=True) for output in outputs]
        # Dᵀp is linear in p, so differentiating it by p multiplies by D.
        (transposed,) = torch.autograd.grad(outputs, weights, probes, create_graph=True)

        def product(vector: Tensor) -> Tensor:
            moved = self._for_each_task(vector)
            for each in updates:
                moved = each.jacobian_product(moved)
            mean, spread = torch.autograd.grad(transposed, probes, moved, retain_graph=True)
            pulls = metric * mean, 2 * metric * spread
            (moved,) = torch.autograd.grad(outputs, weights, pulls, retain_graph=True)
            return _backward(updates, moved).mean(0)

        return product

    def trial(self, theta: Tensor) -> tuple[Tensor, Tensor]:
        """If adaptation started from `theta`: the change in S + λP, and the mean KL divergence."""
        weights, change = self._for_each_task(theta), theta.new_zeros(())
        for number, was in enumerate(self.updates):
            now = update(self.policy, weights, was.batch, number)
            if number == 0 and self.penalty is not None:
                log_ratios = now.gradient.log_likelihood - was.gradient.log_likelihood
                change = self.penalty.change(log_ratios.detach())
            weights = now.result
        after, old = self.after, self._last.gradient
        with torch.no_grad():
            new: Normal = self.policy(after.observations, weights)
            log_ratios = log_likelihood(new, after.actions) - old.log_likelihood
            change = change - after.mean(after.advantages * log_ratios.expm1()).mean()
            return change, after.mean(kl_divergence(old.distribution, new).sum(-1)).mean()

    def _thinned_updates(self, fraction: float) -> list[Update]:
        return [
            update(self.policy, was.gradient.weights, was.batch.thinned(fraction), number, True)
            for number, was in enumerate(self.updates)
        ]

    def _for_each_task(self, vector: Tensor) -> Tensor:
        return vector.expand(len(self.after.shares), -1)


def _backward(updates: list[Update], vectors: Tensor) -> Tensor:
    for each in reversed(updates):
        vectors = each.jacobian_product(vectors)
    return vectors
