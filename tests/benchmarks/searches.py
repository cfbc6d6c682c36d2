"""The fourth part of `make bench`: the reader, NDCG and the searches, at two sizes of data."""

import tempfile
import time
import tracemalloc
from functools import partial
from pathlib import Path

import numpy as np
import torch
from sklearn.datasets import load_svmlight_file
from sklearn.metrics import ndcg_score

import metacourse as mc
from metacourse.datasets.generated import make_rows
from metacourse.datasets.letor import find_letor


def timed(work):
    start = time.perf_counter()
    return work(), time.perf_counter() - start


def peak_megabytes(work):
    """Of NumPy's arrays and Python's objects, which hold all that grows with the data."""
    tracemalloc.start()
    work()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak / 1e6


def base_rows():
    try:
        return "MQ2008", mc.ranking.read_letor(find_letor("MQ2008"))
    except mc.tasks.DataUnavailable:
        return "a generated stand-in for MQ2008", make_rows(950, 46)


def write_copies(path, rows, copies):
    template = " ".join(["%d qid:%d", *(f"{i + 1}:%.6f" for i in range(rows.features.shape[1]))])
    with path.open("w") as file:
        for copy in range(copies):
            ids = rows.query_ids + copy * 10**6
            np.savetxt(file, np.column_stack([rows.grades, ids, rows.features]), template)


def their_ndcg(scores, rows):
    """At its fastest: one call for all the requests of each length."""
    order = np.argsort(rows.query_ids, kind="stable")
    _, starts, sizes = np.unique(rows.query_ids[order], return_index=True, return_counts=True)
    total = 0
    for size in np.unique(sizes):
        block = order[starts[sizes == size, None] + np.arange(size)]
        total += len(block) * ndcg_score(2.0 ** rows.grades[block] - 1, scores[block], k=5)
    return total / len(sizes)


def measure(path):
    rows, seconds = timed(lambda: mc.ranking.read_letor(path))
    found = {"Read (s)": seconds, "Read (MB)": peak_megabytes(lambda: mc.ranking.read_letor(path))}
    found["scikit-learn's reader (s)"] = timed(lambda: load_svmlight_file(path, query_id=True))[1]
    scores = np.random.default_rng(0).normal(size=len(rows.grades)).round(2)
    ours = partial(mc.ranking.ndcg, scores, rows.grades, 5, query_ids=rows.query_ids, empty=0)
    turns = [[timed(work) for work in (ours, partial(their_ndcg, scores, rows))] for _ in range(3)]
    np.testing.assert_allclose(turns[0][0][0].mean(), turns[0][1][0])
    for name, own in zip(("NDCG", "scikit-learn's NDCG"), zip(*turns, strict=True), strict=True):
        found[f"{name} (ms)"] = 1000 * np.median([seconds for _, seconds in own])
    tasks, found["Form domains (s)"] = timed(lambda: mc.tasks.ranking(*rows))
    found["Form domains (MB)"] = peak_megabytes(lambda: mc.tasks.ranking(*rows))
    for build in (mc.ranking.Ranker, mc.ranking.LambdaMART):
        found[f"Search, `{build.__name__}` (s)"] = search_seconds(build, tasks)
    return found


def search_seconds(build, tasks):
    search = partial(mc.gre_metl.search, build, *tasks[:2], device="cpu", progress=False)
    search(trials=1)  # imports
    return timed(search)[1]


def main():
    name, rows = base_rows()
    with tempfile.TemporaryDirectory() as folder:
        columns = []
        for copies in (1, 10):
            write_copies(path := Path(folder, "rows.txt"), rows, copies)
            columns.append(measure(path))
    print(f"torch {torch.__version__}; {len(rows.grades):,} rows of {name}\n")
    print("| | Once | Ten times |\n|---|---|---|")
    for job in columns[0]:
        print(f"| {job} |", *(f"{column[job]:.3g} |" for column in columns))
    seconds = search_seconds(mc.models.DualEncoder, mc.tasks.generated_intents())
    print(f"\nSearch, DualEncoder on generated intents: {seconds:.3g} s")


if __name__ == "__main__":
    main()
