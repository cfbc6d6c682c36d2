"""Run each chapter, then its cells again from last to first, and list those whose output changes.

Training is cut to five steps. Each cell starts from a seed of its own, so that an output can
change only through what other cells, or its own first run, have left behind.
"""

import argparse
import contextlib
import functools
import inspect
import re
import tempfile

import torch
from IPython.core.interactiveshell import InteractiveShell
from IPython.utils.capture import capture_output
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure

import metacourse as mc
from tools import pairs

MOST_STEPS = 5


def shortened(train):
    @functools.wraps(train)
    def short(*arguments, **keywords):
        call = inspect.signature(train).bind(*arguments, **keywords)
        call.apply_defaults()
        call.arguments |= {"steps": min(call.arguments["steps"], MOST_STEPS), "progress": False}
        return train(*call.args, **call.kwargs)

    return short


def output_of(shell, number, source):
    torch.manual_seed(number)
    with capture_output() as captured:
        result = shell.run_cell(source)
    error = result.error_before_exec or result.error_in_exec
    shown = [x.data.get("image/png") or x.data.get("text/plain") for x in captured.outputs]
    if isinstance(result.result, Figure):
        shown.append(FigureCanvasAgg(result.result).print_to_buffer())
    return repr(error) if error else None, re.sub(r"0x\w+", "", captured.stdout), shown


def rerun(sources):
    """The numbers of the cells whose output changes, and each failing cell's error."""
    shell, cells = InteractiveShell.instance(), list(enumerate(sources, start=1))
    shell.reset()
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        first = {number: output_of(shell, number, source) for number, source in cells}
        again = {number: output_of(shell, number, source) for number, source in cells[::-1]}
    errors = {n: run[n][0] for run in (again, first) for n in run if run[n][0]}
    return [number for number in first if first[number] != again[number]], errors


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("prefixes", nargs="*", metavar="NN", help="which chapters (default: all)")
    mc.meta_train, mc.rl.meta_train = shortened(mc.meta_train), shortened(mc.rl.meta_train)
    for chapter in pairs.find_chapters(parser.parse_args().prefixes):
        changed, errors = rerun(x.source for x in pairs.code_cells(pairs.read_source(chapter)))
        print(f"{chapter.stem}: changed cells {changed}, errors {errors}", flush=True)


if __name__ == "__main__":
    main()
