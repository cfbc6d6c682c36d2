"""The third part of `make bench`: each learner of the study `methods`, beside a loop over tasks.

The loop is the same one-task code under plain autograd, as these methods are usually written.
"""

import argparse
import copy
from contextlib import nullcontext

import torch

import metacourse as mc
from metacourse.studies.definition import read_study
from metacourse.studies.parts import build_learner, is_search
from metacourse.training.run import Plan
from tests.benchmarks.timing import ours, race, seconds

PLAN = Plan(10**6, 8, None, 0, 1e-3, "constant", 10)


def plain_loop(learner, tasks):
    learner, losses = copy.deepcopy(learner).train(), []
    optimizer = torch.optim.Adam(learner.parameters(), PLAN.lr, fused=True)

    def step():
        batch = tasks.sample(PLAN.tasks_per_step, (0, len(losses)))
        optimizer.zero_grad()
        for task in range(PLAN.tasks_per_step):
            outcome = learner.outcome(batch.task(task))
            (outcome.objective / PLAN.tasks_per_step).backward()
        losses.append(outcome.loss.item())
        torch.nn.utils.clip_grad_norm_(learner.parameters(), PLAN.clip)
        optimizer.step()

    return lambda: nullcontext(step), losses


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*")
    names = parser.parse_args().names
    tasks = mc.tasks.glyphs(queries=4).train
    print(f"torch {torch.__version__}, {torch.get_num_threads()} threads; median ms\n")
    print("| Method | Plain loop | Short run | Long run | Evaluating 64 episodes |")
    print("|---" * 5 + "|")
    for arm in read_study("methods").arms:
        skipped = is_search(arm.settings, {}) or "regularizer.name" in arm.settings
        if skipped or (names and arm.method not in names):
            continue
        learner = build_learner(arm.settings, {}, tasks)
        modes = {mode: ours(learner, tasks, PLAN, mode) for mode in ("short run", "long run")}
        ms = race({"loop": plain_loop(learner, tasks)} | modes, same_losses=False, rounds=2)
        cells = (f"{ms[mode]:.0f} ({ms['loop'] / ms[mode]:.1f}) |" for mode in modes)
        scoring = 1000 * seconds(lambda learner=learner: mc.evaluate(learner, tasks, 64))
        print(f"| {arm.method} | {ms['loop']:.0f} |", *cells, f"{scoring:.0f} |", flush=True)


if __name__ == "__main__":
    main()
