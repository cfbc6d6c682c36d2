"""A program that fits trees for `boosting.py`. It must never import PyTorch, or this package.

On macOS, pip's PyTorch and XGBoost each bring an OpenMP runtime, and a process that has both can
crash, whichever is imported first (dmlc/xgboost 7518 and 11500).
"""

import json
import os
import pickle
import signal
from collections import OrderedDict
from typing import Any

import numpy as np

KEPT = 8  # sets of rows, which each cost a sort
SETTINGS = {
    "tree_method": "hist",
    "base_score": 0.0,
    # A candidate's Hessian is about 0.1, so the usual 1 would forbid most splits.
    "min_child_weight": 1e-6,
}


def fit(rows: Any, slopes: np.ndarray, curvatures: np.ndarray, settings: dict[str, Any]) -> Any:
    """One tree, as the arrays of a `Forest`."""
    import xgboost

    booster = xgboost.Booster(SETTINGS | settings, [rows])
    booster.boost(rows, 0, grad=slopes, hess=curvatures)
    model = json.loads(booster.save_raw("json"))["learner"]["gradient_booster"]["model"]
    (tree,), nodes = model["trees"], 2 ** settings["max_depth"] - 1
    features, values = np.zeros(nodes, np.int64), np.zeros(2 * nodes + 1, np.float32)
    values[:nodes] = np.inf
    waiting = [(0, 0)]  # XGBoost's number for a node, and ours
    for node, place in waiting:
        if (left := tree["left_children"][node]) >= 0:
            features[place] = tree["split_indices"][node]
            waiting += [(left, 2 * place + 1), (tree["right_children"][node], 2 * place + 2)]
        while left < 0 and place < nodes:
            place = 2 * place + 1
        values[place] = tree["split_conditions"][node]  # a leaf's value is kept there too
    return features, values[:nodes], values[nodes:]


def serve() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent decides what Ctrl-C does
    answers = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # so that nothing printed gets among them
    kept: OrderedDict[str, Any] = OrderedDict()
    jobs = os.fdopen(0, "rb")
    while jobs.peek(1):
        key, features, *job = pickle.load(jobs)
        try:
            import xgboost

            if features is not None:
                kept[key] = xgboost.DMatrix(features)
            answer = None  # which asks for the features
            if key in kept:
                kept.move_to_end(key)
                answer = fit(kept[key], *job)
            if len(kept) > KEPT:
                kept.popitem(last=False)
        except Exception as error:
            answer = f"{type(error).__name__}: {error}"
        pickle.dump(answer, answers)
        answers.flush()


if __name__ == "__main__":
    serve()
