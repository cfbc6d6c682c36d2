import json
import pickle
import subprocess
import sys

import pytest
import torch

import metacourse as mc
from metacourse.learners import boosting
from metacourse.ranking import LambdaMART, grow_forest, lambda_loss, lambdas, ndcg

TASKS = mc.tasks.generated_results(domains=3)
X, GRADES = TASKS.train.sample(3).pooled()
REAL = GRADES >= 0

# XGBoost's own loop and predictions, in a process without PyTorch.
PEER = """
import json, pickle, sys, xgboost
x, settings, grades, sizes, derivatives, new = pickle.load(sys.stdin.buffer)
rows = xgboost.DMatrix(x, grades, group=sizes)
objective = derivatives and (lambda *_: derivatives)
booster = xgboost.train(settings | {"base_score": 0}, rows, 1 if derivatives else 40, obj=objective)
print(json.dumps(booster.predict(xgboost.DMatrix(new), output_margin=True).tolist()))
"""


def xgboost_scores(new, derivatives=None, **settings):
    job = X[REAL].numpy(), settings, GRADES[REAL].numpy(), REAL.sum(1).tolist(), derivatives
    job = pickle.dumps((*job, new.flatten(0, -2).numpy()))
    output = subprocess.check_output([sys.executable, "-c", PEER], input=job)
    return torch.tensor(json.loads(output)).view(new.shape[:-1])


def test_a_tree_predicts_as_xgboosts_own_even_where_branches_end_early():
    derivatives = [each[REAL].numpy() for each in lambdas(0.0 * GRADES, GRADES)]
    forest = LambdaMART(20, depth=7, l2=0.5).fit(X, GRADES, trees=1, lr=0.3).forest
    expected = xgboost_scores(
        X, derivatives, max_depth=7, eta=0.3, reg_lambda=0.5, min_child_weight=1e-6
    )
    assert forest.thresholds.isinf().any()
    torch.testing.assert_close(forest(X), expected)


def test_it_ranks_about_as_well_as_xgboosts_lambdamart():
    x, grades = TASKS.train.sample(10, seed=1).pooled()
    ours = ndcg(LambdaMART(20).fit(X, GRADES).forest(x), grades, 5).mean()
    theirs = ndcg(xgboost_scores(x, objective="rank:ndcg", max_depth=3, eta=0.1), grades, 5).mean()
    assert abs(ours - theirs) < 0.05  # its own objective also normalises the lambdas
    assert ours > ndcg(0 * grades, grades, 5).mean() + 0.2


def test_only_the_gradients_scale_changes_a_tree():
    slopes, curvatures = (each[REAL].numpy() for each in lambdas(0.0 * GRADES, GRADES))

    def leaves(g, h, eta):
        settings = {"max_depth": 2, "eta": eta, "lambda": 0}
        return boosting._ask("rows", X[REAL].numpy(), g * slopes, h * curvatures, settings)[2]

    assert leaves(3, 3, 0.1) == pytest.approx(leaves(1, 1, 0.1), abs=1e-6)
    assert leaves(3, 1, 0.1) == pytest.approx(leaves(1, 1, 0.3), abs=1e-6)


def test_fitting_in_parts_and_adapting_go_on_from_the_scores_so_far():
    whole, part = LambdaMART(20).fit(X, GRADES, 7), LambdaMART(20).fit(X, GRADES, 2)
    torch.testing.assert_close(part.adapt(X, GRADES)(X), whole.forest(X))
    assert part.trees == 2
    with pytest.raises(ValueError, match="mc.ranking.pad"):
        part.fit(X[REAL], GRADES[REAL])


def test_xgboost_never_enters_this_process_and_a_dead_worker_is_replaced():
    before = LambdaMART(20).fit(X, GRADES, 1).forest(X)
    for worker in boosting._workers.values():
        worker.kill()
    with pytest.raises(ChildProcessError, match="Try again"):
        LambdaMART(20).fit(X, GRADES, 1)
    assert torch.equal(LambdaMART(20).fit(X, GRADES, 1).forest(X), before)
    assert "xgboost" not in sys.modules
    imports = (
        "import runpy, sys, xgboost; runpy.run_path(sys.argv[1]); sys.exit('torch' in sys.modules)"
    )
    subprocess.run([sys.executable, "-c", imports, worker.args[-1]], check=True)


@pytest.mark.parametrize("kind", [mc.MAML, mc.MetaLSTM])
def test_the_leaves_are_a_theta_to_meta_learn(kind, tmp_path):
    forest = grow_forest(TASKS.train, trees=4, episodes=2)
    leaves, splits = forest.leaves.detach().clone(), forest.thresholds.clone()
    mc.meta_train(
        learner := kind(forest, 0.1, 2, loss=lambda_loss), TASKS.train, 3, 2, progress=False
    )
    assert not torch.equal(forest.leaves.cpu(), leaves) and torch.equal(
        forest.thresholds.cpu(), splits
    )
    mc.save(learner, tmp_path / "trees")
    loaded = mc.load(tmp_path / "trees")
    assert not (
        mc.evaluate(loaded, TASKS.test, 2) - mc.evaluate(learner, TASKS.test, 2)
    ).values.any()
