import pytest
import torch

import metacourse as mc
from metacourse.training import engines
from metacourse.training.capture import captured
from tests.references import blobs, needs_gpu, weights_of

pytestmark = needs_gpu


def test_a_graph_reads_new_inputs_runs_no_python_and_keeps_old_results():
    calls = []

    def double(x):
        calls.append(x)
        return [2 * x]

    ones = torch.ones(3, device="cuda")
    replay = captured(double, [ones])
    calls.clear()
    (first,), (second,) = replay(2 * ones), replay(5 * ones)
    assert (first.tolist(), second.tolist(), calls) == ([4] * 3, [10] * 3, [])


def test_a_graph_keeps_the_tensors_that_its_work_holds():
    def scale_by(factor):
        return lambda x: [factor * x]

    ones = torch.ones(3, device="cuda")
    replay = captured(scale_by(torch.full((), 2.0, device="cuda")), [ones])
    clutter = [torch.full((), 7.0, device="cuda") for _ in range(100)]  # would reuse its memory
    assert replay(ones)[0].tolist() == [2] * 3 != [clutter[0].item()] * 3


def test_work_that_waits_is_left_alone():
    def positives(x):
        return [x[x > 0]]

    assert captured(positives, [torch.ones(3, device="cuda")]) is positives


@pytest.mark.parametrize("kind", [mc.MAML, mc.MetaSGD, mc.MetaLSTM, mc.Reptile])
def test_training_by_graphs_on_the_gpu_ends_where_the_cpu_does(kind, monkeypatch):
    def trained(device):
        torch.manual_seed(0)
        learner = kind(mc.models.Conv4(3, 4, size=9), 0.1, 2).double()
        regularizer = mc.L2() if kind is mc.Reptile else mc.Inequality(mc.inequality.gini)
        tasks = blobs((1, 9, 9))
        mc.meta_train(learner, tasks, 30, 4, regularizer, lr=1e-3, validation=tasks, device=device)
        return weights_of(learner)

    def watched(work, example):
        graphs.append(captured(work, example))
        assert graphs[-1] is not work
        return graphs[-1]

    graphs = []
    monkeypatch.setattr(engines, "captured", watched)
    torch.testing.assert_close(trained("cuda"), trained("cpu"), rtol=1e-4, atol=1e-4)
    assert graphs
