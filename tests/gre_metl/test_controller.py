import math

import pytest
import torch

from metacourse.gre_metl.agent import Agent, Strategy, advantage, importance
from metacourse.gre_metl.controller import Controller, Decision

PI, REWARDS = (0.244728, 0.665241, 0.090031), (1, 0, 0.5)
EXACT = [0.173820, -0.192749, 0.018929]


def expected_ascent(explore, baseline=0, weighed=True):
    """Over all three arms of a bandit, so that nothing is sampled."""
    controller = Controller(1, 4)
    controller.biases.data[0] = torch.tensor([0, 1, -1, 9])  # the fourth is no option here
    for arm, (p, reward) in enumerate(zip(PI, REWARDS, strict=True)):
        gain = (reward - baseline) * (importance(p, 1 / 3, explore) if weighed else 1)
        loss = controller.loss([Decision(0, 3, (0, 0, 0), arm)], gain, entropy_weight=0)
        (((1 - explore) * p + explore / 3) * loss).backward()
    return (-controller.biases.grad[0, :3]).tolist()


@pytest.mark.parametrize(("explore", "baseline"), [(0, 0), (0, 0.7), (0.3, 0), (1, 0.2)])
def test_reinforce_is_exact_with_any_baseline_and_exploration(explore, baseline):
    assert expected_ascent(explore, baseline) == pytest.approx(EXACT, abs=2e-6)


def test_without_its_weight_exploring_would_bias_it():
    assert expected_ascent(0.3, weighed=False) == pytest.approx(
        [0.184965, -0.234711, 0.049746], abs=2e-6
    )


def test_it_starts_uniform_and_reads_only_the_past():
    controller, first = Controller(2, 3), Decision(0, 2, (0, 0, 0))
    assert controller([first]).exp()[0].tolist() == pytest.approx([0.5, 0.5, 0])
    torch.nn.init.normal_(controller.heads)
    one, other = (
        controller([first._replace(choice=c), Decision(1, 3, (0, 0, 0), c)]) for c in (0, 1)
    )
    assert torch.equal(one[0], other[0]) and not torch.allclose(one[1], other[1])


def test_advantages_are_standardised_over_a_window_and_clipped():
    assert advantage(9, [0, 1]) == 0
    assert advantage(2, [99] + [0, 2] * 10 + [math.nan]) == pytest.approx(1, abs=0.002)
    assert (advantage(99, [0, 1, 2]), advantage(math.nan, [])) == (3, -3)


@pytest.mark.parametrize(("explore", "share"), [(0, 0), (0.4, 0.2)])
def test_only_the_opening_is_explored_and_as_often_as_asked(explore, share):
    agent, picks = Agent(Strategy(explore=explore), 2, seed=0), []
    agent.controller.biases.data[:, 0] = 50
    for trial in range(1, 201):
        agent.begin(trial)
        picks.append(agent.pick("width", [8, 16], (0, 0, 0)))
        agent.end_opening()
        assert agent.pick("scale", [1, 3], (0, 0, 0)) == 0
    assert sum(picks) / 200 == pytest.approx(share, abs=0.07)
