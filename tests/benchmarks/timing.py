"""Timing whole training steps side by side: sampling, both passes, clipping and Adam."""

import copy
import dataclasses
import statistics
import time
from contextlib import contextmanager

import torch

from metacourse.training.run import Run

ROUNDS, SECONDS_A_TURN = 5, 0.8


def ours(learner, tasks, plan, mode="short run", device="cpu"):
    """A contender that takes `meta_train`'s own step, and the list of its losses."""
    plan = dataclasses.replace(plan, steps=1 if mode == "short run" else plan.steps)
    run = Run(copy.deepcopy(learner).to(device), tasks, plan)

    @contextmanager
    def turn():
        with run.stepping(compile=mode == "compiled") as take_step:
            yield take_step
        run.read_results()

    return turn, run.history.loss


def race(contenders, same_losses=True, rounds=ROUNDS):
    """Median milliseconds a step. They take turns, so a drifting machine affects all alike."""
    times = {name: [] for name in contenders}
    for _ in range(rounds):
        for name, (turn, _) in contenders.items():
            with turn() as take_step:
                seconds(take_step)  # warms the caches
                end = time.perf_counter() + SECONDS_A_TURN
                while time.perf_counter() < end:
                    times[name].append(seconds(take_step))
    first, *others = (torch.tensor(losses[:2]) for _, losses in contenders.values())
    for other in (
        others * same_losses
    ):  # the second loss also shows that they took the same first update
        torch.testing.assert_close(other, first, rtol=0.02, atol=0)
    return {name: 1000 * statistics.median(values) for name, values in times.items()}


def seconds(take_step):
    start = time.perf_counter()
    take_step()
    if torch.cuda.is_initialized():
        torch.cuda.synchronize()
    return time.perf_counter() - start
