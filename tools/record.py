"""Remake the shipped checkpoints and recorded results: `make record ARGS=NAME`.

A stored run is not repeated, and an unfinished one resumes.
"""

import argparse
import shutil
from collections.abc import Callable
from dataclasses import replace
from functools import partial

import metacourse as mc
from metacourse.atomic import write_atomically
from metacourse.studies.definition import shipped_studies
from metacourse.studies.report import RESULTS_FILE
from tools.characters import ship_characters
from tools.costs import record_costs
from tools.experiment import Logbook, Settings
from tools.pairs import ROOT
from tools.policy import ship_policy
from tools.replication import write_page
from tools.transfer import record_transfer

CHECKPOINTS = ROOT / "data" / "checkpoints"
POLICY, TRANSFER, CHARACTERS = "navigation-maml", "transfer", "characters"

# The library's defaults, under the paper's transductive protocol.
SHORT = Settings(5000, 16, lr=5e-3, inner_lr=1.0, test_steps=1, transductive=True)
LONG = replace(SHORT, steps=20_000, lr=3e-3, test_steps=3)
# An extra query costs a third of a support example, and steadies the meta-gradient.
SHIPPED = Settings(8000, 8, lr=4e-3, inner_lr=1.0, test_steps=3, training_queries=3)


def ship(settings: Settings, logbook: Logbook) -> None:
    path = CHECKPOINTS / f"{logbook.path.stem}.safetensors"
    logbook.run(settings, ship_to=path)


def single(settings: Settings, logbook: Logbook) -> None:
    logbook.run(settings)


RECIPES: dict[str, Callable[[Logbook], None]] = {
    "transductive-short": partial(single, SHORT),
    "transductive-long": partial(single, LONG),
    "omniglot-maml": partial(ship, SHIPPED),
    "omniglot-entropy": partial(ship, replace(SHIPPED, entropy=0.1)),
}
DERIVED = {"costs": record_costs, "replication": write_page}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "names",
        nargs="+",
        choices=[*RECIPES, POLICY, TRANSFER, CHARACTERS, *DERIVED, *shipped_studies()],
    )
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
        if name in RECIPES:
            RECIPES[name](Logbook(results, scratch))
        elif name in DERIVED:
            DERIVED[name]()
        elif name == POLICY:
            ship_policy(results, scratch, CHECKPOINTS / f"{name}.safetensors")
        elif name == CHARACTERS:
            ship_characters(scratch, CHECKPOINTS / f"{name}.safetensors")
        elif name == TRANSFER:
            record_transfer(results)
        else:
            print(mc.studies.run(name, scratch))
            write_atomically(results, (scratch / RESULTS_FILE).read_bytes())


if __name__ == "__main__":
    main()
