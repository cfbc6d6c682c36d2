"""The GRE-METL paper's dual encoder and affinity decoder (DEnc-ADec), as we reconstruct it."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

from metacourse.checks import positive
from metacourse.models.dense import MLP
from metacourse.models.gru import TwoWayGRU

TOKENS, CHANNELS = 4, 8


class DualEncoder(nn.Module):
    """Scores each candidate alone, from feature groups that lie side by side on the last axis.

    Args:
        groups: Their widths. The last group is the attributes, whose code starts the GRU. Each
            other group becomes four tokens for it to read.
        width: Of the GRU's state. The other sizes follow from it.
        stop_gradient: As in the paper, the attribute encoder gets no gradient. It then stays the
            random projection that it started as.
    """

    space = {"width": (8, 16, 32)}

    def __init__(self, groups: Sequence[int], width: int = 32, stop_gradient: bool = True) -> None:
        super().__init__()
        self.groups = [positive("a group's width", size) for size in groups]
        self.width, self.stop_gradient = positive("width", width), bool(stop_gradient)
        if len(self.groups) < 2:
            raise ValueError(f"A DualEncoder needs two or more feature groups, not {self.groups}.")
        token = max(1, width // 2)
        self.encoders = nn.ModuleList(
            MLP(size, TOKENS * token, [2 * width]) for size in self.groups[:-1]
        )
        self.attribute_encoder = AttributeEncoder(self.groups[-1], width)
        self.attribute_encoder.requires_grad_(not stop_gradient)
        self.gru = TwoWayGRU(token, width, context=width)
        self.output = MLP(2 * width, 1, [width])

    def forward(self, x: Tensor) -> Tensor:
        if x.shape[-1] != sum(self.groups):
            raise ValueError(f"This DualEncoder takes {self.groups} features, not {x.shape[-1]}.")
        *semantic, attributes = x.reshape(-1, x.shape[-1]).split(self.groups, -1)
        codes = [encode(part) for encode, part in zip(self.encoders, semantic, strict=True)]
        tokens = torch.cat([code.unflatten(-1, (TOKENS, -1)) for code in codes], 1)
        context = self.attribute_encoder(attributes)
        affinity = self.gru(tokens, context.detach() if self.stop_gradient else context)
        return self.output(affinity).view(x.shape[:-1])


class AttributeEncoder(nn.Module):
    """Two convolutions along the attributes, with no pooling, so each keeps its identity."""

    def __init__(self, attributes: int, outputs: int) -> None:
        super().__init__()
        # As products with windows of three, which is faster than `nn.Conv1d` at these sizes.
        self.first, self.second = nn.Linear(3, CHANNELS), nn.Linear(3 * CHANNELS, CHANNELS)
        self.code = nn.Linear(CHANNELS * ((attributes + 1) // 2), outputs)
        for layer in self.children():  # the default would shrink a frozen signal to a twentieth
            nn.init.kaiming_normal_(layer.weight, nonlinearity="relu")  # type: ignore[arg-type]

    def forward(self, x: Tensor) -> Tensor:  # N × attributes
        maps = self.first(_windows(x[..., None], stride=1)).relu_()
        return self.code(self.second(_windows(maps, stride=2)).relu_().flatten(1))


def _windows(x: Tensor, stride: int) -> Tensor:
    """N × places × channels, with each place beside its two neighbours."""
    padded, count = nn.functional.pad(x, (0, 0, 1, 1)), x.shape[1]
    return torch.cat([padded[:, shift : shift + count : stride] for shift in range(3)], -1)
