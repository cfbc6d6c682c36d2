"""`compile=True`: the same objective, traced, compiled, and run on one chunk per core."""

from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from typing import Any, NamedTuple

import torch
from torch import Tensor
from torch.utils._pytree import tree_flatten, tree_leaves

from metacourse.tasks import Episodes
from metacourse.training.description import fingerprint
from metacourse.training.mapping import CACHE_BYTES
from metacourse.training.objective import Objective, add_up


class Program(NamedTuple):
    run: Callable[..., Any]
    workers: int


_programs: dict[str, Program] = {}


@contextmanager
def compiled(objective: Objective, batch: Episodes) -> Iterator[Callable[[Episodes], list[Tensor]]]:
    """Gives a faster `objective.sums` for batches of this size."""
    over_tasks = objective.over_tasks
    if not over_tasks.vectorised:
        raise ValueError("compile=True needs a model that vmap accepts, and this one it does not.")
    count, threads = len(batch.query_y), torch.get_num_threads()
    cores = threads if over_tasks.device.type == "cpu" else 1
    most = min(over_tasks.most_tasks(CACHE_BYTES // 4), max(1, count // cores))
    size = max(n for n in range(1, most + 1) if count % n == 0)  # one shape, one program
    program = _program(objective, batch.task(slice(size)), cores)
    state = [tensor.detach() for tensor in _state(objective).values()]

    def run(chunk: Episodes) -> Any:
        with torch.no_grad():
            return program.run(*state, *(field.contiguous() for field in tree_leaves(chunk)))

    if program.workers == 1:
        yield lambda episodes: add_up(map(run, over_tasks.chunks(episodes, size)))
        return
    # These operations are too small to share out; whole chunks keep each core busy.
    torch.set_num_threads(1)
    try:
        with ThreadPoolExecutor(program.workers) as pool:
            yield lambda episodes: add_up(pool.map(run, over_tasks.chunks(episodes, size)))
    finally:
        torch.set_num_threads(threads)


def _state(objective: Objective) -> dict[str, Tensor]:
    return dict(objective.named_parameters()) | dict(objective.named_buffers())


def _program(objective: Objective, chunk: Episodes, cores: int) -> Program:
    """Compile, or reuse the program of an earlier run that is known to be the same."""
    known = fingerprint(objective.learner, objective.regularizer, objective.tasks.metric.measure)
    if known is None:
        return _compile(objective, chunk, cores)
    inputs = [*_state(objective).values(), *tree_leaves(chunk)]
    key = repr([known, cores, [(x.shape, x.dtype, x.device, x.requires_grad) for x in inputs]])
    if key not in _programs:
        _programs[key] = _compile(objective, chunk, cores)
    return _programs[key]


def _compile(objective: Objective, chunk: Episodes, cores: int) -> Program:
    from torch import _inductor as inductor  # these are slow to import
    from torch._inductor.runtime.runtime_utils import cache_dir
    from torch.fx.experimental.proxy_tensor import make_fx

    state = _state(objective)
    fields, structure = tree_flatten(chunk)
    inputs = [*state.values(), *(field.contiguous() for field in fields)]

    def flat(*tensors: Tensor) -> list[Tensor]:
        episodes = structure.unflatten(tensors[len(state) :])
        return torch.func.functional_call(
            objective, dict(zip(state, tensors, strict=False)), (episodes,)
        )

    # torch.compile cannot differentiate twice, but a trace holds both passes as plain operations.
    graph = make_fx(flat, tracing_mode="fake", _allow_non_fake_inputs=True)(*inputs)
    tags = {tag for node in graph.graph.nodes for tag in getattr(node.target, "tags", ())}
    # Threads would share the random numbers of dropout in a different order on each run.
    workers = 1 if torch.Tag.nondeterministic_seeded in tags else cores
    options: dict[str, Any] = {}
    if chunk.query_y.device.type == "cpu":
        # The C++ wrapper releases Python's lock, so that the workers really run together.
        options = {"cpp_wrapper": True, "cpp.threads": cores // workers, "size_asserts": False}
    try:
        with torch.no_grad():
            return Program(inductor.compile(graph, [x.detach() for x in inputs], options), workers)
    except Exception as error:
        raise RuntimeError(
            "compile=True failed. It needs a C++ compiler; without one, leave it out. If an "
            f"earlier compile was killed, delete {cache_dir()} and try again."
        ) from error
