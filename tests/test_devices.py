"""Fake tensors refuse to mix devices, and to show their values, as if on a GPU that is busy."""

from contextlib import nullcontext

import pytest
import torch
import torch.nn.functional as F
from torch._subclasses import FakeTensorMode

import metacourse as mc
from metacourse.devices import choose_device, device_of
from metacourse.learners.labels import known_ways
from metacourse.training import evaluation, fit, mapping, run
from tests.methods.examples import METHODS, pictures
from tests.references import blobs, small_learner

# Autograd needs a real driver for fake "cuda" tensors. Any device that is not the CPU will do.
ELSEWHERE = torch.device("meta")

CASES = {
    "entropy": (lambda: mc.MAML(mc.models.Conv4(3, 4)), blobs((1, 28, 28)), mc.Entropy()),
    "pooled": (
        lambda: mc.MAML(mc.models.Conv4(3, 4, True), first_order=True, transductive=True),
        blobs((1, 28, 28)),
        mc.MaxEntropy(),
    ),
    "Reptile": (lambda: mc.Reptile(mc.models.NoConv(3)), blobs((1, 28, 28)), mc.L2()),
    "sinusoids": (
        lambda: mc.MAML(mc.models.MLP(), loss=F.mse_loss),
        mc.tasks.sinusoids().train,
        None,
    ),
    "Meta-SGD": (
        lambda: mc.MetaSGD(mc.models.Conv4(3, 4)),
        blobs((1, 28, 28)),
        mc.Inequality(mc.inequality.theil),
    ),
    "Meta-LSTM": (
        lambda: mc.MetaLSTM(mc.models.MLP(6, 3), inner_steps=2),
        blobs(),
        mc.Inequality(mc.inequality.gini),
    ),
    "own module": (small_learner, blobs(), None),
} | {name: (make, pictures(), None) for name, make in METHODS.items()}


@pytest.fixture
def build_elsewhere(monkeypatch):
    """Gives a function that builds a learner from fake tensors on the other device."""
    # That device has no random generator, and is missing from the fused optimizer's list.
    for module in (evaluation, fit, mapping, run):
        monkeypatch.setattr(module, "seeded", lambda *_: nullcontext())
    monkeypatch.setitem(
        torch.optim.Adam._init_group.__globals__, "_device_dtype_check_for_fused", id
    )

    def build(make):
        with ELSEWHERE:
            return make()

    with FakeTensorMode(allow_non_fake_inputs=True):
        yield build


def two_steps(learner, tasks, regularizer=None):
    training = run.Run(learner, tasks, run.Plan(2, 2, regularizer, 0, 1e-3, "cosine", 10))
    with training.stepping(compile=False) as take_step:
        take_step()
        take_step()
    return training


@pytest.mark.parametrize("case", CASES)
def test_a_step_neither_mixes_devices_nor_waits_for_a_value(case, build_elsewhere):
    make, tasks, regularizer = CASES[case]
    training = two_steps(build_elsewhere(make), tasks, regularizer)
    assert training.step == 2
    assert {state["exp_avg"].device for state in training.optimizer.state.values()} == {ELSEWHERE}


@pytest.mark.parametrize("case", CASES)
def test_adapt_and_evaluate_take_inputs_from_the_cpu(case, build_elsewhere):
    make, tasks, _ = CASES[case]
    learner, episode = build_elsewhere(make), tasks.sample(1).task(0)
    with known_ways(tasks.ways):  # or it would read the labels to count them
        assert learner.adapt(*episode[:2])(episode.query_x).device == ELSEWHERE
    with pytest.raises(RuntimeError, match="numpy"):  # the last line's read of the results
        mc.evaluate(learner, tasks, episodes=2)


def test_these_tests_would_notice_a_stray_tensor(build_elsewhere):
    class Careless(torch.nn.Linear):
        def forward(self, x):
            return super().forward(x) + torch.ones(3)

    with pytest.raises(RuntimeError, match="device"):
        two_steps(build_elsewhere(lambda: mc.MAML(Careless(6, 3))), CASES["own module"][1])


def test_cuda_is_the_default_when_present(monkeypatch):
    learner = small_learner()
    mc.meta_train(learner, blobs(), 1, 2, progress=False)
    assert device_of(learner).type == ("cuda" if torch.cuda.is_available() else "cpu")
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    assert [choose_device().type, choose_device("cpu").type] == ["cuda", "cpu"]
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    with pytest.raises(ValueError, match="no CUDA GPU"):
        choose_device("cuda")
