"""Losses: the stock ones by name, and the check that a loss fits its targets."""

from collections.abc import Callable

import torch.nn.functional as F
from torch import Tensor, nn

from metacourse.learners.ranking_losses import lambda_loss, pair_loss, softmax_loss

Loss = Callable[[Tensor, Tensor], Tensor]

_STOCK: dict[type[nn.Module], Loss] = {
    nn.CrossEntropyLoss: F.cross_entropy,
    nn.NLLLoss: F.nll_loss,
    nn.MSELoss: F.mse_loss,
    nn.L1Loss: F.l1_loss,
    nn.SmoothL1Loss: F.smooth_l1_loss,
    nn.HuberLoss: F.huber_loss,
}
LOSSES = {
    function.__name__: function
    for function in (*_STOCK.values(), pair_loss, lambda_loss, softmax_loss)
}


def as_function(loss: Loss) -> Loss:
    """`nn.MSELoss()` as `F.mse_loss` and so on, which a checkpoint can name."""
    if not callable(loss) or isinstance(loss, type):
        raise TypeError(f"loss must be a function such as F.mse_loss, not {loss!r}.")
    if not isinstance(loss, nn.Module) or type(loss) not in _STOCK or list(loss.buffers()):
        return loss
    return _STOCK[type(loss)] if vars(loss) == vars(type(loss)()) else loss


def checked_loss(loss: Loss, predictions: Tensor, targets: Tensor) -> Tensor:
    """The loss, refusing the mismatches that PyTorch would broadcast into a wrong number."""
    if loss in (F.cross_entropy, F.nll_loss):
        if targets.is_floating_point():
            raise ValueError(
                f"The loss {loss.__name__} needs integer class labels, but the targets are real "
                "numbers. For regression, give the learner loss=torch.nn.functional.mse_loss."
            )
        if targets.shape != predictions.shape[:1] + predictions.shape[2:]:
            advice = " For ranking, give the learner loss=mc.ranking.pair_loss."
            raise ValueError(
                _shapes(loss, "one label for each row of logits", predictions, targets)
                + advice * (targets.shape == predictions.shape)
            )
        targets = targets.long()
    elif loss in _STOCK.values():
        if not targets.is_floating_point():
            raise ValueError(
                f"The loss {loss.__name__} needs real-valued targets, but these are class labels. "
                "For classification, leave loss= at its default."
            )
        if predictions.shape != targets.shape:
            raise ValueError(_shapes(loss, "equal shapes", predictions, targets))
    value = loss(predictions, targets)
    if value.ndim:
        raise ValueError(f"The loss must give one number, not shape {tuple(value.shape)}.")
    return value


def _shapes(loss: Loss, needed: str, predictions: Tensor, targets: Tensor) -> str:
    return (
        f"The loss {loss.__name__} needs {needed}, but the predictions have shape "
        f"{tuple(predictions.shape)} and the targets {tuple(targets.shape)}."
    )
