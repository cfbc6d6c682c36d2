"""Growing trees on LambdaMART's gradients, with XGBoost in a process of its own."""

import atexit
import hashlib
import importlib.util
import os
import pickle
import subprocess
import sys
import threading
from pathlib import Path
from typing import Any

import torch
from torch import Tensor

from metacourse.learners.ranking_losses import Pairs
from metacourse.models import Forest

_workers: dict[int, Any] = {}  # by process id, since a forked process must not share one
_one_at_a_time = threading.Lock()


class Grower:
    """Fits trees to one set of requests: requests × candidates × features, and their grades."""

    def __init__(self, x: Tensor, grades: Tensor) -> None:
        if x.ndim != 3 or x.shape[:-1] != grades.shape:
            raise ValueError(
                "LambdaMART needs requests × candidates × features and a grade for each candidate, "
                f"not shapes {tuple(x.shape)} and {tuple(grades.shape)}. See mc.ranking.pad."
            )
        self.real = grades >= 0
        self.rows, self.pairs = x[self.real], Pairs(grades)
        self.rows = self.rows if x.is_floating_point() else self.rows.float()
        self._features = self.rows.float().cpu().numpy()
        self._key = f"{self.rows.shape}{hashlib.sha1(self._features.data).hexdigest()}"

    def grow(self, forest: Forest, rounds: int, lr: float, l2: float) -> None:
        """Append trees. Each is one Newton step on the scores, of length `lr`."""
        settings = {"max_depth": forest.depth, "eta": lr, "lambda": l2}
        scores, newest = self.rows.new_zeros(self.real.shape), forest
        for _ in range(rounds):
            scores[self.real] += newest(self.rows).detach()
            derivatives = [each[self.real].cpu().numpy() for each in self.pairs.lambdas(scores)]
            tree = _ask(self._key, None, *derivatives, settings)
            tree = tree or _ask(self._key, self._features, *derivatives, settings)
            newest = Forest(forest.inputs, 0, forest.depth).to(self.rows)
            for each in (newest, forest):
                each.append(*(torch.from_numpy(part)[None] for part in tree))


def _ask(*job: Any) -> Any:
    with _one_at_a_time:
        # Put back only after a whole exchange, so that no interrupt can leave an answer unread.
        worker = _workers.pop(os.getpid(), None) or _start()
        try:
            pickle.dump(job, worker.stdin)
            worker.stdin.flush()
            answer = pickle.load(worker.stdout)
        except BaseException as error:
            _stop(worker)
            if isinstance(error, EOFError | BrokenPipeError):
                raise ChildProcessError("XGBoost's process died. Try again.") from error
            raise
        _workers[os.getpid()] = worker
    if isinstance(answer, str):
        raise ChildProcessError(f"XGBoost failed. {answer}")
    return answer


def _start() -> Any:
    if importlib.util.find_spec("xgboost") is None:
        raise ModuleNotFoundError(
            'Trees need XGBoost. In the course\'s folder: pip install ".[trees]"'
        )
    program = [sys.executable, "-P", str(Path(__file__).with_name("xgboost_worker.py"))]
    alone = os.environ | {"OMP_NUM_THREADS": "1"}  # at these sizes, threads wait for each other
    return subprocess.Popen(program, stdin=subprocess.PIPE, stdout=subprocess.PIPE, env=alone)


def _stop(worker: Any) -> None:
    worker.kill()
    worker.communicate()


@atexit.register
def _stop_ours() -> None:
    if worker := _workers.pop(os.getpid(), None):
        _stop(worker)
