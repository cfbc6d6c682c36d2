"""The meta-learner: an LSTM that makes one choice after another (the paper's Equation 6)."""

from collections.abc import Sequence
from typing import NamedTuple

import torch
from torch import Tensor, nn

HIDDEN, EMBEDDING, OBSERVED = 32, 8, 3
ENTROPY_WEIGHT = 0.01


class Decision(NamedTuple):
    slot: int  # what is being chosen, such as the width, or one group's scale
    options: int
    seen: tuple[float, float, float]  # the share of epochs done, the last score, and its change
    choice: int = 0


class Controller(nn.Module):
    """π(choice | earlier choices, what it has seen), with a head for each slot. Starts uniform."""

    def __init__(self, slots: int, options: int) -> None:
        super().__init__()
        self.options = options
        self.tokens = nn.Embedding(1 + slots * options, EMBEDDING)
        self.lstm = nn.LSTM(EMBEDDING + OBSERVED, HIDDEN)
        self.heads = nn.Parameter(torch.zeros(slots, options, HIDDEN))
        self.biases = nn.Parameter(torch.zeros(slots, options))

    def forward(self, decisions: Sequence[Decision]) -> Tensor:
        """ln π of every option, decisions × options. No row depends on its own choice."""
        slots, options, seen, choices = map(torch.tensor, zip(*decisions, strict=True))
        earlier = torch.cat([slots.new_zeros(1), (1 + slots * self.options + choices)[:-1]])
        states, _ = self.lstm(torch.cat([self.tokens(earlier), seen.to(self.heads)], 1))
        logits = (self.heads[slots] @ states[..., None])[..., 0] + self.biases[slots]
        return logits.masked_fill(torch.arange(self.options) >= options[:, None], -1e9).log_softmax(
            1
        )

    def loss(
        self,
        decisions: Sequence[Decision],
        advantage: float,
        start: int = 0,
        entropy_weight: float = ENTROPY_WEIGHT,
    ) -> Tensor:
        """REINFORCE (Equation 7): lowering it makes the decisions from `start` on likelier if the
        advantage is positive."""
        log_p = self(decisions)[start:]
        taken = log_p.gather(1, torch.tensor([[each.choice] for each in decisions[start:]]))
        return -advantage * taken.sum() + entropy_weight * (log_p.exp() * log_p).sum()
