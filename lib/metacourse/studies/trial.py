"""One run of a study: build, train, score."""

import inspect
import random
import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import torch

from metacourse.checks import check_names
from metacourse.inequality import theil
from metacourse.results import Record
from metacourse.studies.definition import Settings, Study, section
from metacourse.studies.tuning import Request
from metacourse.training.description import Storable
from metacourse.version import __version__


@contextmanager
def all_seeded(seed: int) -> Iterator[None]:
    """A user's code may draw from any global generator. The caller's go on as before."""
    python, numpy = random.getstate(), np.random.get_state()
    try:
        with torch.random.fork_rng([]):
            random.seed(seed)
            np.random.seed(seed)
            torch.default_generator.manual_seed(seed)
            yield
    finally:
        random.setstate(python)
        np.random.set_state(numpy)


class Trial(ABC):
    """A subclass builds the learner when it is made, so that bad settings fail there."""

    learner: Storable

    def __init__(
        self,
        study: Study,
        request: Request,
        splits: Any,
        loop: Callable[..., Any],
        *keys: str,
        also: tuple[str, ...] = (),
    ) -> None:
        """`keys` are the arguments of `loop` that a study may set, beside those in `also`."""
        self.study, self.request, self.splits = study, request, splits
        given, defaults = section(request.settings, "training"), inspect.signature(loop).parameters
        check_names(given, [*keys, *also], "key in [training]")
        self.training: Settings = {key: defaults[key].default for key in keys} | given

    @abstractmethod
    def rehearse(self) -> None:
        """Fail as training would if the parts do not go together."""

    @abstractmethod
    def train(self, checkpoint: Path, device: str, compile: bool | None) -> Record:
        """Returns anything that the record should say of it."""

    @abstractmethod
    def scores(self) -> Record:
        """Only a run whose settings are final may meet the test split."""

    def conduct(self, checkpoint: Path, device: str, compile: bool | None) -> Record:
        start, request, metric = time.monotonic(), self.request, self.splits.test.metric
        budget = {key: self.training[key] for key in ("steps", "tasks_per_step")}
        self.learner.to(device)
        record: Record = {
            "settings": request.settings | budget | {"seed": request.seed},
            "stage": "test" if request.test else "tuning",
            "metric": metric.name,
            "is_fraction": metric.is_fraction,
            "higher_is_better": metric.rises,
            "library": __version__,
            "torch": torch.__version__,
            "device": torch.cuda.get_device_name(device) if device.startswith("cuda") else device,
        }
        try:
            before, resumed = time.process_time(), checkpoint.exists()
            record |= self.train(checkpoint, device, compile)
            if device == "cpu" and not resumed:
                record["training_core_seconds"] = round(time.process_time() - before, 1)
            record |= self.scores()
        except (FloatingPointError, torch.linalg.LinAlgError) as error:
            record["diverged"] = str(error)
        return record | {"seconds": round(time.monotonic() - start, 1)}


def inequality_record(losses: np.ndarray) -> Record:
    """The initial model's mean loss and its Theil index, where that exists."""
    values = torch.tensor(losses)
    if not ((values >= 0).all() and values.isfinite().all()):
        return {}
    return {"loss": values.mean().item(), "theil": theil(values).item()}
