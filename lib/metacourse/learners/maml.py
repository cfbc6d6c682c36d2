"""Model-agnostic meta-learning (Finn, Abbeel and Levine, 2017)."""

import torch.nn.functional as F
from torch import Tensor, nn

from metacourse.checks import non_negative, whole
from metacourse.devices import bring_to
from metacourse.learners.base import Learner, Predictor
from metacourse.learners.losses import Loss, checked_loss
from metacourse.learners.network import Network, check_model, gradient
from metacourse.learners.weights import Weights, trainable_weights

Memory = dict[str, Tensor]  # what an update rule carries from step to step within one task


class MAML(Learner):
    """Learns weights θ from which a few gradient steps solve a new task.

    Args:
        model: Any module. Its trainable parameters are θ; frozen ones stay as they are.
        inner_lr: α, the size of a step, for a loss that is a mean over examples.
        inner_steps: Steps during meta-training.
        loss: Maps predictions and targets to one number.
        test_steps: Steps at all other times; by default `inner_steps`.
        first_order: Treat the inner gradients as constants.
        transductive: Let batch norm measure the queries together, as the paper does. By default
            it uses the support set's statistics, so each query is answered alone.
    """

    def __init__(
        self,
        model: nn.Module,
        inner_lr: float = 1.0,
        inner_steps: int = 1,
        *,
        loss: Loss = F.cross_entropy,
        test_steps: int | None = None,
        first_order: bool = False,
        transductive: bool = False,
    ) -> None:
        super().__init__(loss)
        self.model = check_model(model)
        self.inner_lr = non_negative("inner_lr", inner_lr)
        self.inner_steps = whole("inner_steps", inner_steps)
        self.test_steps = None if test_steps is None else whole("test_steps", test_steps)
        self.first_order, self.transductive = bool(first_order), bool(transductive)

    def descend(self, f: Network, support_x: Tensor, support_y: Tensor) -> Weights:
        """The inner loop: a few updates on the support set, starting from θ' = θ."""

        def support_loss(weights: Weights) -> Tensor:
            return checked_loss(self.loss, f(weights, support_x), support_y)

        weights = f.weights
        memory: Memory = {}
        steps = self.inner_steps if self.training or self.test_steps is None else self.test_steps
        for _ in range(steps):
            slopes, loss = gradient(support_loss, weights, differentiable=not self.first_order)
            weights = self.update(weights, slopes, loss, memory)
        return weights

    def update(self, weights: Weights, slopes: Weights, loss: Tensor, memory: Memory) -> Weights:
        """θ' ← θ' − α ∇L_support(θ'). Override this for another rule."""
        minus_rate = -self.inner_lr  # adding has a cheaper derivative than subtracting
        return {name: weight + minus_rate * slopes[name] for name, weight in weights.items()}

    def adapt(self, support_x: Tensor, support_y: Tensor) -> Predictor:
        """f(θ', ·). The outer loop differentiates its query loss through θ' back to θ."""
        support_x, support_y = bring_to(self, (support_x, support_y))
        f = Network(self.model)
        return f.predictor(self.descend(f, support_x, support_y), support_x, self.transductive)

    def initial_predictor(self, support_x: Tensor) -> Predictor:
        """f(θ, ·). It needs the support set only for batch norm's statistics."""
        f = Network(self.model)
        return f.predictor(f.weights, bring_to(self, support_x), self.transductive)

    def theta(self) -> list[Tensor]:
        """The model's weights, without any that belong to the update rule."""
        return trainable_weights(self.model)
