"""The outer loop, for every supervised learner."""

from functools import partial

from metacourse.checks import positive
from metacourse.devices import Device, bring_to, choose_device
from metacourse.learners import Learner
from metacourse.regularizers import Regularizer
from metacourse.tasks import Tasks
from metacourse.training.driver import Validation, drive
from metacourse.training.evaluation import evaluate
from metacourse.training.files import PathLike
from metacourse.training.fit import check_fit, check_kinds
from metacourse.training.history import History
from metacourse.training.run import Plan, Run

VALIDATION_EPISODES = 200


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
    validation_episodes: int = VALIDATION_EPISODES,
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
    check_kinds(learner, tasks)
    plan = Plan(steps, tasks_per_step, regularizer, seed, lr, schedule, clip)
    run = Run(learner.to(choose_device(device)), tasks, plan)
    watch = None
    if validation is not None:
        check_kinds(learner, validation)
        episodes = positive("validation_episodes", validation_episodes)
        validation = validation.to(run.device)
        check_fit(learner, validation, bring_to(learner, validation.sample(1)))  # not after hours
        score = partial(evaluate, learner, validation, episodes)
        watch = Validation(score, validation.describe() | {"episodes": episodes})
    drive(run, run.stepping(compile), watch, validate_every, checkpoint, progress)
    return run.history
