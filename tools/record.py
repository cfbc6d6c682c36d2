"""Remake the shipped checkpoints and recorded results: `make record ARGS=NAME`.

A stored run is not repeated, and an unfinished one resumes.
"""

import argparse
import shutil
from collections.abc import Callable
from dataclasses import replace
from functools import partial

from tools.experiment import Logbook, Settings
from tools.pairs import ROOT

# The library's defaults, under the paper's transductive protocol.
SHORT = Settings(5000, 16, lr=5e-3, inner_lr=1.0, test_steps=1, transductive=True)
LONG = replace(SHORT, steps=20_000, lr=3e-3, test_steps=3)
# An extra query costs a third of a support example, and steadies the meta-gradient.
SHIPPED = Settings(8000, 8, lr=4e-3, inner_lr=1.0, test_steps=3, training_queries=3)
FEW_CLASSES = replace(
    SHORT, steps=1000, tasks_per_step=8, filters=32, train_classes=200, compile=False
)


def compare_with_entropy(settings: Settings, logbook: Logbook) -> None:
    """Each method gets four tries on validation. Its best is then tested with five new seeds."""
    maml = [replace(settings, inner_lr=rate) for rate in (0.25, 0.5, 1.0, 2.0)]
    taml = [replace(settings, inner_lr=a, entropy=w) for a in (0.5, 1.0) for w in (0.1, 1.0)]
    for tries in (maml, taml):
        best = max(tries, key=lambda each: logbook.run(each, test=False)["validation"]["mean"])
        for seed in range(1, 6):
            logbook.run(replace(best, seed=seed), test=True)


def ship(settings: Settings, logbook: Logbook) -> None:
    path = ROOT / "data" / "checkpoints" / f"{logbook.path.stem}.safetensors"
    logbook.run(settings, test=True, ship_to=path)


def single(settings: Settings, logbook: Logbook) -> None:
    logbook.run(settings, test=True)


RECIPES: dict[str, Callable[[Logbook], None]] = {
    "transductive-short": partial(single, SHORT),
    "transductive-long": partial(single, LONG),
    "omniglot-maml": partial(ship, SHIPPED),
    "omniglot-entropy": partial(ship, replace(SHIPPED, entropy=0.1)),
    "fixed-labels": partial(compare_with_entropy, replace(FEW_CLASSES, labels="fixed")),
    "shuffled-labels": partial(compare_with_entropy, FEW_CLASSES),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="+", choices=RECIPES)
    parser.add_argument("--afresh", action="store_true", help="first delete what is stored")
    options = parser.parse_args()
    for name in options.names:
        results, scratch = (
            ROOT / "data" / "results" / f"{name}.json",
            ROOT / "build" / "runs" / name,
        )
        if options.afresh:
            results.unlink(missing_ok=True)
            shutil.rmtree(scratch, ignore_errors=True)
        logbook = Logbook(results, scratch)
        RECIPES[name](logbook)
        logbook.drop_unused()


if __name__ == "__main__":
    main()
