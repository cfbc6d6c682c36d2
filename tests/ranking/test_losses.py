import itertools
import math

import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

import metacourse as mc
from metacourse.ranking import lambda_loss, lambdas, ndcg, pair_loss, softmax_loss


@pytest.mark.parametrize("padding", [0, 2, 20])
def test_known_values(padding):
    scores = torch.tensor([0, 1, 0.5] + [7] * padding)
    grades = torch.tensor([2, 0, 1] + [-1] * padding)
    slopes, curvatures = lambdas(scores, grades)
    assert slopes.tolist() == pytest.approx(
        [-0.346904, 0.365284, -0.018379] + [0] * padding, abs=1e-6
    )
    assert curvatures[:3].tolist() == pytest.approx([0.098172, 0.105111, 0.040836], abs=1e-6)
    scores[3:] = -math.inf
    assert pair_loss(scores, grades) == pytest.approx(1.087139, abs=1e-6)
    assert softmax_loss(scores, grades) == pytest.approx(math.log(1 + math.e + math.e**0.5))


@settings(max_examples=12, deadline=None, derandomize=True)
@given(st.integers(0, 10**6), st.sampled_from([3, 16, 17]))
def test_the_losses_equal_a_loop_over_pairs(seed, width):
    torch.manual_seed(seed)
    scores = torch.randn(2, width, dtype=torch.float64, requires_grad=True)
    grades, means, weighed = torch.randint(-1, 3, (2, width)), [], 0 * scores.sum()
    for s, y in zip(scores, grades, strict=True):
        losses, before = [], ndcg(s, y)
        for i, j in itertools.product(range(width), repeat=2):
            if y[i] > y[j] >= 0:
                losses.append((s[j] - s[i]).exp().log1p())
                swapped = s.detach().clone()
                swapped[[i, j]] = swapped[[j, i]]
                weighed = weighed + (ndcg(swapped, y) - before).abs() * losses[-1]
        means += [sum(losses) / len(losses)] if losses else []
    assert pair_loss(scores, grades).item() == pytest.approx(
        (0 * weighed + sum(means)).item() / max(1, len(means))
    )
    torch.testing.assert_close(lambda_loss(scores, grades), weighed / 2)
    torch.testing.assert_close(lambdas(scores, grades)[0], torch.autograd.grad(weighed, scores)[0])


def test_a_classifiers_loss_on_ranking_tasks_says_what_to_use():
    tasks = mc.tasks.generated_intents()
    with pytest.raises(ValueError, match="loss=mc.ranking.pair_loss"):
        mc.evaluate(mc.MAML(mc.ranking.Ranker(122)), tasks.test, 2)
