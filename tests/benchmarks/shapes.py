"""The training steps that are timed. The engine was tuned mainly on the first two."""

from typing import NamedTuple

import torch
import torch.nn.functional as F

import metacourse as mc
from metacourse.models import MLP, Conv4, NoConv
from metacourse.training.run import Plan


class Shape(NamedTuple):
    model: object
    ways: int | None
    shots: int
    queries: int
    tasks_per_step: int
    inner_steps: int

    def build(self):
        """A learner, its tasks and its plan. It is transductive, since the peers are."""
        torch.manual_seed(0)
        model = self.model()
        if getattr(model, "channels", 1) == 3:
            tasks = mc.tasks.emblems(self.ways, self.shots, self.queries, size=model.size)
            loss = F.cross_entropy
        elif self.ways is None:
            tasks, loss = mc.tasks.sinusoids(self.shots, self.queries), F.mse_loss
        else:  # the pixels do not change the time, so no download is needed
            tasks, loss = mc.tasks.glyphs(self.ways, self.shots, self.queries), F.cross_entropy
        learner = mc.MAML(model, 0.01, self.inner_steps, loss=loss, transductive=True)
        return learner, tasks.train, Plan(10**6, self.tasks_per_step, None, 0, 1e-3, "constant", 10)


SHAPES = {
    "5-way": Shape(lambda: Conv4(5), 5, 1, 1, 32, 1),
    "20-way": Shape(lambda: Conv4(20), 20, 1, 1, 16, 5),
    "5-shot": Shape(lambda: Conv4(5, filters=48), 5, 5, 5, 12, 2),
    "84-px": Shape(lambda: Conv4(5, 32, True, 3, 84), 5, 1, 15, 4, 5),
    "pooled": Shape(lambda: Conv4(10, filters=32, pooled=True), 10, 1, 3, 8, 1),
    "no-conv": Shape(lambda: NoConv(5), 5, 1, 1, 32, 1),
    "sinusoid": Shape(MLP, None, 10, 10, 25, 1),
}
