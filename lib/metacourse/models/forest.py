"""Regression trees as tensors, whose leaves are weights like any other."""

import torch
from torch import Tensor, nn

from metacourse.checks import positive, whole

MOST_DEPTH = 12  # every tree is stored as a full one


class Forest(nn.Module):
    """The sum of `trees` trees, for each row of features.

    Node n asks whether one feature is at least a threshold; no leads to node 2n + 1, and yes to
    2n + 2. A branch that ends early has infinite thresholds from there on.
    """

    def __init__(self, inputs: int, trees: int = 0, depth: int = 3) -> None:
        super().__init__()
        self.inputs, self.depth = positive("inputs", inputs), positive("depth", depth)
        if depth > MOST_DEPTH:
            raise ValueError(f"depth is at most {MOST_DEPTH}, not {depth}.")
        nodes = whole("trees", trees), 2**depth - 1
        self.features: Tensor = nn.Buffer(torch.zeros(nodes, dtype=torch.int64))
        self.thresholds: Tensor = nn.Buffer(torch.full(nodes, torch.inf))
        self.leaves = nn.Parameter(torch.zeros(trees, 2**depth))

    @property
    def trees(self) -> int:
        return len(self.leaves)

    def append(self, features: Tensor, thresholds: Tensor, leaves: Tensor) -> None:
        self.features = torch.cat([self.features, features.to(self.features)])
        self.thresholds = torch.cat([self.thresholds, thresholds.to(self.thresholds)])
        joined = torch.cat([self.leaves.detach(), leaves.to(self.leaves)])
        self.leaves = nn.Parameter(joined, self.leaves.requires_grad)

    def forward(self, x: Tensor) -> Tensor:
        if x.shape[-1] != self.inputs:
            raise ValueError(f"These trees take {self.inputs} features, not {x.shape[-1]}.")
        columns = x.reshape(-1, self.inputs).T
        nodes = self.features.new_zeros(self.trees, columns.shape[1])  # trees × rows
        for _ in range(self.depth):
            asked = columns.gather(0, self.features.gather(1, nodes))
            nodes = (asked >= self.thresholds.gather(1, nodes)) + (2 * nodes + 1)
        return self.leaves.gather(1, nodes - (2**self.depth - 1)).sum(0).view(x.shape[:-1])
