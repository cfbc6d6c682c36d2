"""Searching for scales, hyperparameters and an architecture."""

import time
from dataclasses import fields
from typing import Any

import torch

from metacourse.checks import check_names, positive
from metacourse.devices import Device
from metacourse.gre_metl.agent import Strategy
from metacourse.gre_metl.judge import Judge
from metacourse.gre_metl.keeping import Keeper, as_json, settings
from metacourse.gre_metl.result import SearchResult, best_of
from metacourse.gre_metl.run import Run
from metacourse.gre_metl.space import Space, whole_space
from metacourse.gre_metl.workshop import Build, Recipe, Workshop
from metacourse.tasks import Tasks
from metacourse.training.driver import SECONDS_BETWEEN_SAVES
from metacourse.training.files import PathLike
from metacourse.training.isolation import uninterrupted


def search(
    build: Build,
    train: Tasks,
    validation: Tasks,
    space: Space | None = None,
    trials: int = 60,
    *,
    validation_episodes: int | None = None,
    checkpoint: PathLike | None = None,
    device: Device | None = None,
    progress: bool = True,
    **options: Any,
) -> SearchResult:
    """Train `trials` models on `train`, as a controller directs, and keep the best on `validation`.

    There is no place for test data: the paper's last reward, taken from the test set, comes from
    a second half of the validation queries.

    Args:
        build: A module, or a class or function that builds one, or `LambdaMART`. It is given a
            trial's choices, and whichever of `inputs`, `outputs`, `ways` and `groups` it takes.
        space: Lists of options for "lr", "decay" and the arguments of `build`.
        checkpoint: A file that is written as the search goes. The same call resumes from it, or
            with more `trials` goes further.
        options: The fields of `Recipe` and `Strategy`, such as `epochs`, `explore` and `seed`.
    """
    from tqdm.auto import tqdm  # in a notebook this imports ipywidgets

    trials = positive("trials", trials)
    with torch.inference_mode(False):
        run = prepare(build, train, validation, space, validation_episodes, device, **options)
        keeper = None if checkpoint is None else Keeper(run, checkpoint)
        if keeper:
            keeper.resume(trials)
        done, saved_at = len(run.trials), -float("inf")
        try:
            with tqdm(total=trials, initial=done, unit="trial", disable=not progress) as bar:
                while len(run.trials) < trials:
                    if keeper and time.monotonic() > saved_at + SECONDS_BETWEEN_SAVES:
                        keeper.write()  # at once, to show that the path can be written
                        saved_at = time.monotonic()
                    outcome = run.attempt()
                    with uninterrupted():
                        run.note(*outcome)
                        _sign(run)
                        if keeper:
                            keeper.mark()
                    bar.set_postfix_str(
                        f"best reward {best_of(run.trials).reward:.3f}", refresh=False
                    )
                    bar.update()
        finally:
            if keeper and len(run.trials) > done:
                with uninterrupted():
                    keeper.write()
    if run.best is None:
        raise FloatingPointError(
            "Every trial turned NaN or infinite. Offer a lower lr, and check the inputs."
        )
    about = list(run.plan.scales), validation.metric, validation.name
    return SearchResult(run.best, run.trials, run.space, *about, run.workshop.replay)


def prepare(
    build: Build,
    train: Tasks,
    validation: Tasks,
    space: Space | None = None,
    validation_episodes: int | None = None,
    device: Device | None = None,
    **options: Any,
) -> Run:
    names = [[field.name for field in fields(kind)] for kind in (Recipe, Strategy)]
    check_names(options, [*names[0], *names[1]], "setting of a search")
    recipe, plan = ({k: value for k, value in options.items() if k in own} for own in names)
    workshop = Workshop(build, train, Recipe(**recipe), device)
    judge = Judge(validation, validation_episodes, workshop.recipe.seed, workshop.device)
    return Run(workshop, judge, whole_space(build, space), Strategy(**plan))


def _sign(run: Run) -> None:
    """Note on the best learner how it came about."""
    if run.best is not None:
        best = best_of(run.trials)
        tasks, actions = run.workshop.tasks, best.scales[: best.best_epoch + 1]
        origin = {"data": tasks.name, "protocol": tasks.protocol, "trials": len(run.trials)}
        found = {"choices": as_json(best.choices), "schedule": actions}
        run.best.provenance = origin | settings(run) | found
