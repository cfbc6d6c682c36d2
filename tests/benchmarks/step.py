"""`make bench`: the training step beside torch.func.vmap and higher, in float32 on the CPU."""

import argparse
import multiprocessing
import re
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import torch

from tests.benchmarks import peers
from tests.benchmarks.shapes import SHAPES
from tests.benchmarks.timing import ours, race


def times(shape, modes):
    setting = SHAPES[shape].build()
    contenders = {
        "higher": peers.contender(peers.higher_backward, *setting),
        "vmap": peers.contender(peers.vmap_backward, *setting),
    }
    return race(contenders | {mode: ours(*setting, mode) for mode in modes})


def peak_memory(shape, mode):
    """The whole process's peak in GB, where Linux reports it."""
    turn, _ = ours(*SHAPES[shape].build(), mode)
    with turn() as take_step:
        for _ in range(3):
            take_step()
    status = Path("/proc/self/status")
    return (
        int(re.search(r"VmHWM:\s*(\d+)", status.read_text())[1]) / 1e6
        if status.exists()
        else torch.nan
    )


def in_new_process(function, *arguments):
    """So that no shape inherits the memory of another."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(function, *arguments).result()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("shapes", nargs="*", default=SHAPES, help=", ".join(SHAPES))
    parser.add_argument("--no-compile", action="store_true")
    options = parser.parse_args()
    if unknown := set(options.shapes) - set(SHAPES):
        parser.error(f"unknown shape {unknown.pop()}")
    modes = ["short run", "long run", *([] if options.no_compile else ["compiled"])]
    print(f"torch {torch.__version__}, {torch.get_num_threads()} threads; median ms a step\n")
    print(
        "| Shape | higher | vmap | Mode | Ours | × higher | × vmap | Peak GB |\n" + "|---" * 8 + "|"
    )
    for shape in options.shapes:
        ms = in_new_process(times, shape, modes)
        for mode in modes:
            print(
                f"| {shape} | {ms['higher']:.1f} | {ms['vmap']:.1f} | {mode} | {ms[mode]:.1f} "
                f"| {ms['higher'] / ms[mode]:.2f} | {ms['vmap'] / ms[mode]:.2f} "
                f"| {in_new_process(peak_memory, shape, mode):.2f} |",
                flush=True,
            )


if __name__ == "__main__":
    main()
