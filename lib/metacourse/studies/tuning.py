"""The order of one arm's runs: the inner rate, then λ, and only then the test."""

import math
from collections.abc import Generator
from typing import NamedTuple

from metacourse.results import Record
from metacourse.studies.definition import Arm, Settings, Study

RATE, WEIGHT = "learner.inner_lr", "regularizer.weight"
TUNING_SEED = 0  # the tested seeds start at 1, so that none was picked for its luck


class Request(NamedTuple):
    settings: Settings
    seed: int
    test: bool


def stages(
    arm: Arm, study: Study, ceiling: float = math.inf
) -> Generator[list[Request], list[Record], None]:
    """Yields runs that can go in parallel, and is sent their records.

    A rate that the search adds to the arm's own list stays below `ceiling`.
    """
    shorter = {"training.steps": arm.tuning_steps} if arm.tuning_steps else {}
    tried: list[tuple[Settings, float]] = []

    def attempt(choices: list[Settings]) -> Generator[list[Request], list[Record], Settings]:
        """Try these too, and return the best choice so far. The earliest wins a tie."""
        records = yield [Request(arm.settings | c | shorter, TUNING_SEED, False) for c in choices]
        tried.extend(zip(choices, map(_merit, records), strict=True))
        return max(tried, key=lambda pair: pair[1])[0]

    best = {WEIGHT: arm.weights[(len(arm.weights) - 1) // 2]} if arm.weights else {}
    if study.tries and (arm.inner_lrs or arm.weights):
        best = yield from attempt([best | {RATE: rate} for rate in arm.inner_lrs] or [best])
        others = [weight for weight in arm.weights if weight != best[WEIGHT]]
        best = yield from attempt([best | {WEIGHT: weight} for weight in others])
        # A method with less to tune, such as the baseline, spends the rest on finer rates.
        while len(tried) < study.tries and any(arm.inner_lrs):
            rate = _next_rate(best[RATE], [choice[RATE] for choice, _ in tried], ceiling)
            best = yield from attempt([best | {RATE: rate}])
    elif arm.inner_lrs:
        best |= {RATE: arm.inner_lrs[0]}
    yield [Request(arm.settings | best, seed, True) for seed in arm.seeds]


def _merit(record: Record) -> float:
    if "diverged" in record:
        return -math.inf
    return record["validation"]["mean"] * (1 if record["higher_is_better"] else -1)


def _next_rate(best: float, tried: list[float], ceiling: float) -> float:
    """Halfway, by ratio, into the wider gap beside the best rate, or a doubling past an end."""
    rates = sorted({rate for rate in tried if rate > 0})
    if best == 0:
        return rates[0] / 2
    above = min([rate for rate in rates if rate > best], default=min(4 * best, ceiling))
    below = max([rate for rate in rates if rate < best], default=best / 4)
    return float(f"{math.sqrt(best * (above if above / best >= best / below else below)):.3g}")
