"""What every source of tasks promises."""

import json
import subprocess
import sys

import numpy as np
import pytest
import torch
from torch._subclasses.fake_tensor import FakeTensorMode

from metacourse.tasks import ACCURACY, SQUARED_ERROR, from_tensors, glyphs, sinusoids

SOURCES = {
    "glyphs": lambda: glyphs().train,
    "fixed": lambda: glyphs(labels="fixed").train,
    "tensors": lambda: from_tensors(torch.eye(30), torch.arange(30) % 6),
    "sinusoids": lambda: sinusoids().train,
}
every_source = pytest.mark.parametrize("make", SOURCES.values(), ids=SOURCES)


@every_source
def test_the_seed_alone_decides(make):
    tasks = make()
    torch_state, numpy_state = torch.get_rng_state(), np.random.get_state()
    episodes = tasks.sample(4, (1, 2))
    assert not torch.equal(episodes.query_x, tasks.sample(4, (2, 1)).query_x)
    torch.testing.assert_close(episodes, make().sample(4, (1, 2)), rtol=0, atol=0)
    assert torch.equal(torch_state, torch.get_rng_state())
    np.testing.assert_equal(numpy_state, np.random.get_state())


@every_source
def test_sampling_on_a_device_reads_nothing_back(make):
    tasks = make()
    with FakeTensorMode(allow_non_fake_inputs=True):
        moved = tasks.to("cuda")
        assert {field.device.type for field in moved.sample(3)} == {"cuda"}
        assert json.loads(json.dumps(moved.describe())) == tasks.describe()
    assert {field.device.type for field in tasks.sample(3)} == {"cpu"}


@every_source
def test_the_count_must_be_positive(make):
    with pytest.raises(ValueError, match="count must be a positive integer, not 0"):
        make().sample(0)


def test_task_takes_one_episode_or_a_slice():
    episodes = sinusoids().test.sample(4)
    assert torch.equal(episodes.task(2).query_y, episodes.query_y[2])
    assert episodes.task(slice(1, 3)).support_x.shape == (2, 10, 1)


def test_metrics():
    assert ACCURACY.measure(torch.eye(4), torch.tensor([0, 1, 2, 0])) == 0.75
    assert SQUARED_ERROR.measure(torch.tensor([[1.0], [3.0]]), torch.zeros(2, 1)) == 5


def test_importing_loads_nothing_heavy():
    code = "import sys, metacourse.tasks; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"matplotlib", "scipy", "pooch", "torchvision", "PIL"} & set(loaded)
