"""The shipped navigation policy: the best of a few runs, chosen on validation goals."""

from pathlib import Path

import torch

import metacourse as mc
from metacourse.results import Record, curve_record, write_results

SEEDS, STEPS, GOALS, UPDATES = (0, 1, 2), 200, 400, 3


def ship_policy(results: Path, scratch: Path, checkpoint: Path) -> None:
    """Only the chosen policy meets the test goals."""
    family = mc.rl.Navigation()
    runs: list[tuple[mc.rl.GaussianPolicy, Record]] = []
    for seed in SEEDS:
        torch.manual_seed(seed)
        policy = mc.rl.GaussianPolicy()
        mc.rl.meta_train(policy, family, STEPS, seed=seed, checkpoint=scratch / f"seed-{seed}")
        record = {"settings": policy.provenance, "torch": torch.__version__}
        runs.append((policy, record | {"validation": _scores(policy, "validation")}))
    policy, record = max(runs, key=lambda run: sum(run[1]["validation"]["by_update"]["mean"][1:]))
    record["test"] = _scores(policy, "test")
    mc.save(policy, checkpoint)
    write_results(results, [record for _, record in runs])


def _scores(policy: mc.rl.GaussianPolicy, split: str) -> Record:
    scores = mc.rl.evaluate(policy, mc.rl.Navigation(), UPDATES, GOALS, split=split)
    print(*scores, sep="\n", flush=True)
    return curve_record(scores)
