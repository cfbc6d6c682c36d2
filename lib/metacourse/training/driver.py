"""What surrounds the steps of any run: progress, validation, interrupts and checkpoints."""

import time
from collections.abc import Callable
from contextlib import AbstractContextManager
from typing import Any, NamedTuple

from metacourse.checks import positive
from metacourse.training.files import PathLike
from metacourse.training.isolation import uninterrupted
from metacourse.training.resume import Keeper
from metacourse.training.score import Score
from metacourse.training.state import RunState

SECONDS_BETWEEN_SAVES = 30
GPU_STEPS_BETWEEN_READS = 20


class Validation(NamedTuple):
    score: Callable[[], Score]
    settings: dict[str, Any]  # a run resumes only with the same


def drive(
    run: RunState,
    stepping: AbstractContextManager[Callable[[], None]],
    validation: Validation | None,
    validate_every: int | None,
    checkpoint: PathLike | None,
    progress: bool,
) -> None:
    """Take the run's remaining steps. `stepping` gives the function that takes one."""
    from tqdm.auto import tqdm  # in a notebook this imports ipywidgets

    steps, history = run.plan.steps, run.history
    interval = (
        max(1, steps // 5) if validate_every is None else positive("validate_every", validate_every)
    )
    keeper = Keeper(run, checkpoint, validation.settings if validation else None)

    def validation_due() -> bool:
        due = run.step == steps or (run.step > 0 and run.step % interval == 0)
        return validation is not None and due and run.step not in history.validation_steps[-1:]

    def finished() -> bool:
        return len(history) == steps and not validation_due()

    def validate_if_due() -> None:
        if validation is not None and validation_due():
            run.read_results()
            score = validation.score()
            with uninterrupted():
                history.validation_steps.append(run.step)
                history.validation.append(score.mean)
                history.validation_half_width.append(score.half_width)

    def keep() -> None:
        with uninterrupted():
            try:
                run.read_results()
            finally:
                keeper.keep(finished())

    if keeper.resume() and finished():
        return
    with (
        stepping as take_step,
        tqdm(total=steps, initial=run.step, unit="step", disable=not progress) as bar,
    ):
        try:
            saved_at = -float("inf")  # saving at once shows that the path can be written
            validate_if_due()
            while run.step < steps:
                if checkpoint is not None and time.monotonic() > saved_at + SECONDS_BETWEEN_SAVES:
                    keep()
                    saved_at = time.monotonic()
                with uninterrupted():
                    take_step()
                    if run.device.type == "cpu" or run.step % GPU_STEPS_BETWEEN_READS == 0:
                        run.read_results()
                validate_if_due()
                bar.set_postfix_str(history.latest(), refresh=False)
                bar.update()
        except KeyboardInterrupt:
            raise KeyboardInterrupt(
                f"Stopped after {run.step:,} of {steps:,} steps, so the learner is only partly "
                "trained. Run this again to finish it."
            ) from None
        finally:
            keep()
