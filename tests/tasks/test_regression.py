import math

import pytest
import torch
from scipy.stats import kstest, uniform

from metacourse.tasks import sinusoids


def test_points_lie_on_the_waves():
    tasks = sinusoids(shots=3, queries=7).test
    episodes, waves = tasks.sample(4, (5, 6)), tasks.waves(4, (5, 6))
    assert [field.shape[1:] for field in episodes] == [(3, 1), (3, 1), (7, 1), (7, 1), (0,)]
    torch.testing.assert_close(waves(episodes.support_x), episodes.support_y)
    torch.testing.assert_close(waves(episodes.query_x), episodes.query_y)
    expected = float(waves.amplitude[2]) * math.sin(1 - float(waves.phase[2]))
    assert float(waves(torch.ones(9, 1))[2, 0, 0]) == pytest.approx(expected, abs=1e-5)


def test_the_distribution_is_that_of_the_maml_paper():
    tasks = sinusoids().train
    (amplitude, phase), x = tasks.waves(5000), tasks.sample(500).query_x.flatten()
    for values, low, high in [(amplitude, 0.1, 5), (phase, 0, math.pi), (x, -5, 5)]:
        assert low <= values.min() and values.max() <= high
        assert kstest(values.numpy(), uniform(low, high - low).cdf).pvalue > 0.001


def test_splits_are_independent():
    amplitudes = torch.stack([tasks.waves(2000).amplitude for tasks in sinusoids()])
    assert (amplitudes.corrcoef() - torch.eye(3)).abs().max() < 0.1
    assert len({str(tasks.describe()) for tasks in sinusoids()}) == 3
