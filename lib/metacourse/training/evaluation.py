"""Scoring a learner on new episodes."""

import numpy as np
import torch
from torch import Tensor

from metacourse.checks import positive, whole
from metacourse.devices import bring_to, device_of
from metacourse.learners import Learner
from metacourse.tasks import Episodes, Metric, Tasks
from metacourse.training.calibration import BINS, Calibration, measure_calibration
from metacourse.training.fit import check_fit, check_kinds
from metacourse.training.isolation import seeded, unchanged
from metacourse.training.mapping import TaskMap, chunks
from metacourse.training.score import Score

BLOCK = 16  # episodes drawn at a time; changing it changes which episodes a seed gives


def measure(metric: Metric, predictions: Tensor, targets: Tensor) -> Tensor:
    """NaN if a prediction is, which an argmax would hide."""
    return torch.where(predictions.isnan().any(), torch.nan, metric.measure(predictions, targets))


def evaluate(learner: Learner, tasks: Tasks, episodes: int = 600, seed: int = 0) -> Score:
    """Adapt to each episode's support set and score its queries, on the learner's device.

    The episodes depend only on `tasks` and `seed`, so scores of different learners can be
    subtracted. The learner is left exactly as it was.
    """
    check_kinds(learner, tasks)
    episodes, seed = positive("episodes", episodes), whole("seed", seed)
    device = device_of(learner)
    source = tasks.to(device)

    def block(start: int) -> Episodes:
        # The middle number keeps these episodes apart from those of a training step.
        drawn = source.sample(BLOCK, (seed, 0, start)).task(slice(episodes - start))
        return bring_to(learner, drawn)

    def score(episode: Episodes) -> Tensor:
        predictions = learner.adapt(episode.support_x, episode.support_y)(episode.query_x)
        row = measure(tasks.metric, predictions, episode.query_y)[None]
        if tasks.ways is None:
            return row
        return torch.cat([row, measure_calibration(predictions, episode.query_y)])

    with torch.inference_mode(False), unchanged(learner), seeded(seed, device), torch.no_grad():
        learner.eval()
        values = torch.empty(episodes, 1 if tasks.ways is None else 2 + BINS, device=device)
        check_fit(learner, tasks, block(0))
        over_tasks = TaskMap(score, learner, block(0), tasks.ways, training=False)
        for start in range(0, episodes, BLOCK):
            parts = [over_tasks(chunk) for chunk in chunks(block(start), over_tasks.most_tasks())]
            values[start : start + BLOCK] = torch.cat(parts)

    table = values.cpu().double().numpy()
    scores = table[:, 0].copy()
    if (failed := np.flatnonzero(~np.isfinite(scores))).size:
        raise FloatingPointError(
            f"The predictions were NaN or infinite in {failed.size} of {episodes} episodes, first "
            f"in episode {failed[0] + 1}. Adaptation has probably diverged: lower inner_lr."
        )
    mode = "transductive" if getattr(learner, "transductive", False) else "inductive"
    identity = {
        "tasks": tasks.pairing(),
        "metric": tasks.metric.name,
        "count": episodes,
        "seed": seed,
    }
    calibration = None if tasks.ways is None else Calibration(table[:, 1], table[:, 2:])
    return Score(scores, tasks.metric, tasks.name, tasks.protocol, (mode,), identity, calibration)
