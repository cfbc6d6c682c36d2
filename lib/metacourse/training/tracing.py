"""The same objective, recorded once as plain tensor operations and then replayed or compiled.

A trace is free of Python's overhead and of shared state, so each core can run its own chunk.
"""

from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from typing import Any, NamedTuple

import torch
from torch import Tensor, nn
from torch.utils._pytree import tree_flatten, tree_leaves

from metacourse.learners.weights import WithWeights
from metacourse.tasks import Episodes
from metacourse.training.mapping import CACHE_BYTES
from metacourse.training.objective import Objective, add_up

STEPS_THAT_REPAY_A_TRACE = 1000
BYTES_WORTH_A_THREAD = 2**20


class Program(NamedTuple):
    run: Callable[..., Any]
    workers: int


_programs: dict[str, Program] = {}


def worth_tracing(objective: Objective, steps: int) -> bool:
    """Whether a trace pays, and is safe without being asked for."""
    over_tasks = objective.over_tasks
    suitable = over_tasks.vectorised and over_tasks.device.type == "cpu"
    return suitable and steps >= STEPS_THAT_REPAY_A_TRACE and fingerprint(objective) is not None


def fingerprint(objective: Objective) -> str | None:
    """Text that settles what the objective computes, or None if a user's code takes part.

    Such code may do something else on each call, which a trace would miss.
    """
    parts: list[Any] = [objective.regularizer, objective.tasks.metric.measure]
    for name, layer in objective.learner.named_modules(remove_duplicate=False):
        settings = {k: v for k, v in vars(layer).items() if k[0] != "_" and k != "provenance"}
        hooks = [hook for k, v in vars(layer).items() if k.endswith("_hooks") for hook in v]
        if hooks or any(isinstance(value, Tensor | nn.Module) for value in settings.values()):
            return None
        parts += [name, type(layer), *settings, *settings.values()]
    homes = {(getattr(part, "__module__", "torch") or "").split(".")[0] for part in parts}
    if homes - {"torch", "metacourse"}:
        return None
    ties = objective.named_parameters(remove_duplicate=False)
    first_names: dict[Tensor, str] = {}
    return repr([parts, [first_names.setdefault(weight, name) for name, weight in ties]])


@contextmanager
def traced(
    objective: Objective, batch: Episodes, compile: bool
) -> Iterator[Callable[[Episodes], list[Tensor]]]:
    """Gives a faster `objective.sums` for batches of this size."""
    over_tasks = objective.over_tasks
    if not over_tasks.vectorised:
        raise ValueError("compile=True needs a model that vmap accepts, and it rejects this one.")
    count, threads = len(batch.query_y), torch.get_num_threads()
    shared = (
        over_tasks.device.type == "cpu" and over_tasks.most_tasks(BYTES_WORTH_A_THREAD, 1) < count
    )
    cores = threads if shared else 1
    cached = over_tasks.most_tasks(CACHE_BYTES // (4 if compile else 2), fewest=1)
    most = min(cached, max(1, count // cores))
    size = max(n for n in range(1, most + 1) if count % n == 0)  # one shape, one program
    program = _program(objective, batch.task(slice(size)), cores, compile)
    state = [tensor.detach() for tensor in _state(objective).values()]

    def run(chunk: Episodes) -> Any:
        with torch.no_grad():
            return program.run(*state, *(field.contiguous() for field in tree_leaves(chunk)))

    if program.workers == 1:
        yield lambda episodes: add_up(map(run, over_tasks.chunks(episodes, size)))
        return
    # The operations are too small to share out; whole chunks keep each core busy.
    torch.set_num_threads(1)
    try:
        with ThreadPoolExecutor(program.workers) as pool:
            yield lambda episodes: add_up(pool.map(run, over_tasks.chunks(episodes, size)))
    finally:
        torch.set_num_threads(threads)


def _state(objective: Objective) -> dict[str, Tensor]:
    return dict(objective.named_parameters()) | dict(objective.named_buffers())


def _program(objective: Objective, chunk: Episodes, cores: int, compile: bool) -> Program:
    """A new program, or that of an earlier run which is known to be the same."""
    if (known := fingerprint(objective)) is None:
        return _build(objective, chunk, cores, compile)
    inputs = [*_state(objective).values(), *tree_leaves(chunk)]
    forms = [(x.shape, x.dtype, x.device, x.requires_grad) for x in inputs]
    layouts = [x.stride() for x in _state(objective).values()]
    key = repr([known, forms, layouts, cores, compile])
    if key not in _programs:
        _programs[key] = _build(objective, chunk, cores, compile)
    return _programs[key]


def _build(objective: Objective, chunk: Episodes, cores: int, compile: bool) -> Program:
    from torch.fx.experimental.proxy_tensor import make_fx  # slow to import

    state = _state(objective)
    fields, structure = tree_flatten(chunk)
    inputs = [*state.values(), *(field.contiguous() for field in fields)]

    def flat(*tensors: Tensor) -> list[Tensor]:
        weights = dict(zip(state, tensors, strict=False))
        episodes = structure.unflatten(tensors[len(state) :])
        return WithWeights(objective)(weights, episodes)

    # torch.compile cannot differentiate twice, but a trace holds both passes as plain operations.
    graph = make_fx(flat, tracing_mode="fake", _allow_non_fake_inputs=True)(*inputs)
    graph.graph.eliminate_dead_code()
    graph.recompile()
    tags = {tag for node in graph.graph.nodes for tag in getattr(node.target, "tags", ())}
    # Threads would share out dropout's random numbers in a different order on each run.
    workers = 1 if torch.Tag.nondeterministic_seeded in tags else cores
    return Program(_compile(graph, inputs, cores // workers) if compile else graph, workers)


def _compile(graph: torch.fx.GraphModule, inputs: list[Tensor], threads: int) -> Any:
    from torch import _inductor as inductor  # slow to import
    from torch._inductor.runtime.runtime_utils import cache_dir

    options: dict[str, Any] = {}
    if inputs[0].device.type == "cpu":
        # The C++ wrapper releases Python's lock, so that the workers really run together.
        options = {"cpp_wrapper": True, "cpp.threads": threads, "size_asserts": False}
    try:
        with torch.no_grad():
            return inductor.compile(graph, [x.detach() for x in inputs], options)
    except Exception as error:
        raise RuntimeError(
            "compile=True failed. It needs a C++ compiler; without one, leave it out. If an "
            f"earlier compile was killed, delete {cache_dir()} and try again."
        ) from error
