"""Choosing how the objective's jobs are run: as written, traced, compiled or as CUDA graphs."""

from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial
from itertools import chain
from typing import Any

import torch
from torch import Tensor
from torch.utils._pytree import tree_leaves, tree_map

from metacourse.tasks import Episodes
from metacourse.training.capture import Work, captured
from metacourse.training.isolation import rewinding
from metacourse.training.mapping import CACHE_BYTES, FEWEST_TASKS, TaskMap
from metacourse.training.objective import Engine, Objective, Worker
from metacourse.training.tracing import as_function, fingerprint, program, state_of

STEPS_THAT_REPAY_RECORDING = {"cpu": 1000, "cuda": 30}
JOBS = ("own_sums", "penalties", "pull")
BYTES_WORTH_A_THREAD = 2**20


def can_record(objective: Objective) -> bool:
    """Whether a trace or a CUDA graph is safe without being asked for."""
    return _vectorised(objective) and all(fingerprint(objective, job) for job in JOBS)


def repays_recording(device: torch.device, steps: int) -> bool:
    return steps >= STEPS_THAT_REPAY_RECORDING.get(device.type, torch.inf)


@contextmanager
def recorded(objective: Objective, batch: Episodes, compile: bool) -> Iterator[Engine]:
    """Gives a faster engine for batches of this size."""
    if not _vectorised(objective):
        raise ValueError("compile=True needs a model that vmap accepts, and it rejects this one.")
    over_tasks, count, threads = objective.over_tasks, len(batch.query_y), torch.get_num_threads()
    on_cpu = over_tasks.device.type == "cpu"
    cores = threads if on_cpu and over_tasks.most_tasks(BYTES_WORTH_A_THREAD, 1) < count else 1

    def first_chunk(mapping: TaskMap, cache_bytes: int) -> Episodes:
        fewest = 1 if compile else FEWEST_TASKS  # a replay still pays Python for each operation
        most = min(mapping.most_tasks(cache_bytes, fewest), max(1, count // cores))
        size = max(n for n in range(1, most + 1) if count % n == 0)  # one shape, one program
        return tree_map(Tensor.contiguous, batch.task(slice(size)))

    record = partial(_record, objective, cores, compile)
    with rewinding(objective.learner):
        recordings = [
            record("own_sums", first_chunk(over_tasks, CACHE_BYTES // (4 if compile else 2)))
        ]
        if objective.over_penalties is not None:
            # Here all tasks share θ, so a larger chunk makes a more efficient product.
            chunk = first_chunk(objective.over_penalties, CACHE_BYTES)
            slopes = objective.penalties(chunk)[0]
            if on_cpu and objective.over_penalties.fits(count):
                recordings += [record("pull", chunk, slopes, split=True)]
            else:
                recordings += [record("penalties", chunk), record("pull", chunk, slopes)]
    jobs, allowed = zip(*recordings, strict=True)
    engine = dict(zip(JOBS, chain(*jobs), strict=False))
    if min(allowed) == 1:
        yield engine
        return
    # The operations are too small to share out; whole chunks keep each core busy.
    torch.set_num_threads(1)
    try:
        with ThreadPoolExecutor(cores) as pool:
            yield {job: worker._replace(each=pool.map) for job, worker in engine.items()}
    finally:
        torch.set_num_threads(threads)


def _vectorised(objective: Objective) -> bool:
    return all(each.vectorised for each in (objective.over_tasks, objective.over_penalties) if each)


def _record(
    objective: Objective, cores: int, compile: bool, job: str, *chunk: Any, split: bool = False
) -> tuple[list[Worker], int]:
    """A worker for the job, or one for each half of it, and how many threads may run them."""
    device, state = objective.over_tasks.device, state_of(objective)
    if device.type == "cpu" or compile:
        parts, threads = program(objective, job, chunk, cores, compile, split)
        state = [tensor.detach() for tensor in state]
    else:
        parts, threads = [as_function(objective, job, chunk)], 1
        # New leaves, since autograd ties the old ones to the stream that first used them.
        state = [tensor.detach().requires_grad_(tensor.requires_grad) for tensor in state]

    def worker(part: Work) -> Worker:
        work: Work = partial(part, *state)
        if device.type == "cuda":
            work = captured(work, tree_leaves(chunk))

        def on_chunk(episodes: Episodes, *others: Tensor) -> Sequence[Tensor]:
            return work(*(field.contiguous() for field in tree_leaves(episodes)), *others)

        return Worker(on_chunk, len(chunk[0].query_y))

    return [*map(worker, parts)], threads
