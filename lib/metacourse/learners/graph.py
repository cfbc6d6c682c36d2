"""Few-shot learning with a graph neural network (Garcia and Bruna, 2018)."""

from itertools import pairwise

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from metacourse.checks import positive
from metacourse.learners.base import Predictor
from metacourse.learners.embedding import EmbeddingLearner

HIDDEN_LAYERS = 2
EDGES_AT_ONCE = 2**14  # each query brings a graph of its own, and all may not fit in memory


class GraphNetwork(EmbeddingLearner):
    """Each query forms a graph with the support set, and labels flow to it along learned edges.

    A node starts as an embedding and a label, which for the query is uniform. Each hidden layer
    appends `width` / 2 numbers. Layer norm stands in for the authors' batch norm, which would mix
    the queries' graphs.
    """

    ways: int

    def __init__(
        self, model: nn.Module, ways: int, width: int = 96, *, features: int | None = None
    ) -> None:
        super().__init__(model)
        self.ways, self.width = positive("ways", ways), positive("width", width)
        growth = max(1, width // 2)
        sizes = [self._size(features) + ways + growth * n for n in range(HIDDEN_LAYERS + 1)]
        self.hidden = nn.ModuleList(GraphLayer(size, growth, width) for size in sizes[:-1])
        self.last = GraphLayer(sizes[-1], ways, width)

    def learn(self, support: Tensor, members: Tensor) -> Predictor:
        return lambda queries: self.last(self._nodes(support, members, queries), rows=1)[:, 0]

    def shares(self, support: Tensor, members: Tensor, queries: Tensor) -> Tensor:
        """The query's edges in the last layer."""
        return self.last.edges(self._nodes(support, members, queries), rows=1)[:, 0, 1:]

    def _nodes(self, support: Tensor, members: Tensor, queries: Tensor) -> Tensor:
        """Queries × (1 + examples) × numbers, after the hidden layers. The query comes first."""
        unknown = F.pad(queries, (0, self.ways), value=1 / self.ways)[:, None]
        known = torch.cat([support, members], 1).expand(len(queries), -1, -1)
        nodes = torch.cat([unknown, known], 1)
        together = max(1, 2 * EDGES_AT_ONCE // nodes.shape[1] ** 2)
        for layer in self.hidden:
            grown = torch.cat([layer(graphs) for graphs in nodes.split(together)])
            nodes = torch.cat([nodes, F.leaky_relu(grown)], -1)
        return nodes


class GraphLayer(nn.Module):
    """A linear map of each node and of its neighbours' mean, weighted by learned edges."""

    def __init__(self, inputs: int, outputs: int, width: int) -> None:
        super().__init__()
        self.affinity = nn.Sequential()
        for pair in pairwise([inputs, 2 * width, 2 * width, width, width]):
            self.affinity.extend([nn.Linear(*pair), nn.LayerNorm(pair[1]), nn.LeakyReLU()])
        self.affinity.append(nn.Linear(width, 1, bias=False))
        self.mix = nn.Linear(2 * inputs, outputs)

    def edges(self, nodes: Tensor, rows: int | None = None) -> Tensor:
        """Graphs × the first `rows` nodes × all nodes. Rows sum to 1; no node links to itself."""
        count, device = nodes.shape[1], nodes.device
        # An edge is the same from both ends, so each pair is scored once.
        one, other = torch.triu_indices(rows or count, count, 1, device=device)
        scores = self.affinity((nodes[:, one] - nodes[:, other]).abs())[..., 0]
        pair = torch.full((count, count), -1, device=device)
        pair[one, other] = pair[other, one] = torch.arange(len(one), device=device)
        return scores[:, pair[:rows]].masked_fill(pair[:rows] < 0, -torch.inf).softmax(-1)

    def forward(self, nodes: Tensor, rows: int | None = None) -> Tensor:
        return self.mix(torch.cat([nodes[:, :rows], self.edges(nodes, rows) @ nodes], -1))
