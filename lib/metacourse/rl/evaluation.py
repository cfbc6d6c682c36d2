"""Scoring a policy on new tasks, after each update."""

import numpy as np
import torch

from metacourse.checks import one_of, positive, whole
from metacourse.models import GaussianPolicy
from metacourse.rl.adaptation import adapt
from metacourse.rl.families import TaskFamily
from metacourse.rl.rollouts import check_fit
from metacourse.tasks import Splits
from metacourse.tasks.sampling import seed_number
from metacourse.training import Score

BLOCK = 40  # tasks adapted at a time; changing it changes the noise that a seed gives


def evaluate(
    policy: GaussianPolicy,
    family: TaskFamily,
    adaptation_steps: int = 3,
    tasks: int = 40,
    seed: int = 0,
    *,
    rollouts: int = 40,
    split: str = "test",
) -> list[Score]:
    """The mean return after 0, 1, … `adaptation_steps` updates, each from `rollouts` rollouts.

    The tasks and the noise depend only on `seed` and `split`, and training never draws them, so
    scores of different policies can be subtracted. Tune on `split="validation"`.
    """
    check_fit(policy, family)
    steps, count = whole("adaptation_steps", adaptation_steps), positive("tasks", tasks)
    one_of("split", split, *Splits._fields)
    stream = seed_number(whole("seed", seed), split)

    def returns(number: int, block: torch.Tensor) -> torch.Tensor:
        stages = adapt(policy, family, block, steps, rollouts, (stream, number))
        return torch.stack([stage.rollouts.returns for stage in stages])

    blocks = family.sample(count, stream).split(BLOCK)
    table = torch.cat([returns(*each) for each in enumerate(blocks)], 1).cpu().double().numpy()
    if (failed := np.flatnonzero(~np.isfinite(table).all(1))).size:
        raise FloatingPointError(
            f"A return was NaN or infinite {_after(failed[0])}. Lower inner_lr, and check the "
            "observations and rewards."
        )
    identity = {"tasks": family.describe(), "count": count, "seed": seed, "split": split}
    identity["rollouts"] = rollouts
    about = family.metric, f"{family.name}, {split}", f"{rollouts} rollouts, {family.protocol}"
    return [
        Score(values, *about, (_after(updates),), identity, unit="tasks")
        for updates, values in enumerate(table)
    ]


def _after(updates: int) -> str:
    return f"after {updates} update{'s' * int(updates != 1)}"
