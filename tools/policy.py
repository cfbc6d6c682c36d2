"""The shipped navigation policy: the best stage of one long run, chosen on validation goals."""

import copy
from pathlib import Path

import torch

import metacourse as mc
from metacourse.results import Record, curve_record, write_results

INNER_LR, ROLLOUTS, GOALS, UPDATES = 0.01, 40, 400, 3
# Iterations, and their limit on the KL divergence. Shorter steps at the end let the policy settle.
STAGES = [(100, 0.02), *[(25, 0.01)] * 3, *[(25, 0.003)] * 3]


def ship_policy(results: Path, scratch: Path, checkpoint: Path) -> None:
    """Only the chosen stage meets the test goals."""
    torch.manual_seed(0)
    policy, steps_in_all = mc.rl.GaussianPolicy(inner_lr=INNER_LR), 0
    stages: list[tuple[mc.rl.GaussianPolicy, Record]] = []
    for seed, (steps, max_kl) in enumerate(STAGES):
        path, steps_in_all = scratch / f"stage-{seed}", steps_in_all + steps
        family = mc.rl.Navigation()
        mc.rl.meta_train(
            policy, family, steps, 20, ROLLOUTS, seed=seed, max_kl=max_kl, checkpoint=path
        )
        policy.provenance |= {"steps_in_all": steps_in_all}
        record = {"settings": policy.provenance, "torch": torch.__version__}
        stages.append(
            (copy.deepcopy(policy), record | {"validation": _scores(policy, "validation")})
        )
    policy, record = max(stages, key=lambda stage: stage[1]["validation"]["by_update"]["mean"][1])
    record["test"] = _scores(policy, "test")
    mc.save(policy, checkpoint)
    write_results(results, [record for _, record in stages])


def _scores(policy: mc.rl.GaussianPolicy, split: str) -> Record:
    scores = mc.rl.evaluate(policy, mc.rl.Navigation(), UPDATES, GOALS, split=split)
    print(*scores, sep="\n", flush=True)
    return curve_record(scores)
