"""The outer loop, for every supervised learner."""

import time

from metacourse.checks import positive
from metacourse.devices import Device, bring_to, choose_device
from metacourse.learners import Learner
from metacourse.regularizers import Regularizer
from metacourse.tasks import Tasks
from metacourse.training.evaluation import evaluate
from metacourse.training.files import PathLike
from metacourse.training.fit import check_fit, check_kinds
from metacourse.training.history import History
from metacourse.training.isolation import uninterrupted
from metacourse.training.resume import Keeper
from metacourse.training.run import Plan, Run

SECONDS_BETWEEN_SAVES = 30
GPU_STEPS_BETWEEN_READS = 20


def meta_train(
    learner: Learner,
    tasks: Tasks,
    steps: int = 1000,
    tasks_per_step: int = 16,
    regularizer: Regularizer | None = None,
    seed: int = 0,
    *,
    lr: float = 5e-3,
    schedule: str = "cosine",
    clip: float | None = 10.0,
    validation: Tasks | None = None,
    validate_every: int | None = None,
    validation_episodes: int = 200,
    checkpoint: PathLike | None = None,
    device: Device | None = None,
    compile: bool = False,
    progress: bool = True,
) -> History:
    """Train `learner` in place with Adam, on `tasks_per_step` new episodes at each step.

    After an interrupt, the same call goes on from where it stopped and ends where an unbroken run
    would: with the same learner object, or from `checkpoint` in any process.

    Args:
        regularizer: A term for the outer objective, such as `Entropy(weight=0.1)`.
        seed: Decides the episodes and dropout. Seed the initial weights with `torch.manual_seed`.
        lr: Adam's learning rate.
        schedule: "cosine" lowers `lr` to 0 over the run; "constant" keeps it.
        clip: The largest norm of the meta-gradient, or None for no limit.
        validation: Tasks to score along the way. They never affect the weights.
        validate_every: Steps between validations; by default a fifth of the run.
        checkpoint: A file that is written as the run goes, and resumed from if it exists.
        device: By default CUDA when present, else the CPU. The learner is moved there.
        compile: Faster steps after a minute or more of compiling. Needs a C++ compiler.
    """
    from tqdm.auto import tqdm  # in a notebook this imports ipywidgets

    check_kinds(learner, tasks)
    plan = Plan(steps, tasks_per_step, regularizer, seed, lr, schedule, clip)
    interval = (
        max(1, steps // 5) if validate_every is None else positive("validate_every", validate_every)
    )
    run = Run(learner.to(choose_device(device)), tasks, plan)
    watched = None
    if validation is not None:
        check_kinds(learner, validation)
        validation_episodes = positive("validation_episodes", validation_episodes)
        validation = validation.to(run.device)
        watched = validation.describe() | {"episodes": validation_episodes}
        check_fit(learner, validation, bring_to(learner, validation.sample(1)))  # not after hours
    history, keeper = run.history, Keeper(run, checkpoint, watched)

    def validation_due() -> bool:
        due = run.step == steps or (run.step > 0 and run.step % interval == 0)
        return validation is not None and due and run.step not in history.validation_steps[-1:]

    def finished() -> bool:
        return len(history) == steps and not validation_due()

    def validate_if_due() -> None:
        if validation is not None and validation_due():
            run.read_results()
            score = evaluate(learner, validation, validation_episodes)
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
        return history
    with (
        run.stepping(compile) as take_step,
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
        finally:
            keep()
    return history
