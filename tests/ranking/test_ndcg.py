import math

import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.metrics import ndcg_score

from metacourse.ranking import ndcg, top_accuracy

GRADES, SCORES = [2, 0, 1, 0, 2, 1], [0.1, 0.9, 0.8, 0.3, 0.7, 0.2]


@pytest.mark.parametrize(
    ("convention", "expected"),
    [
        ({}, [0, 0.395144, 0.432351]),
        ({"gain": "linear"}, [0, 0.433544, 0.481280]),
        ({"discount": "letor"}, [0, 0.436257, 0.466063]),
    ],
)
def test_known_values(convention, expected):
    found = [float(ndcg(SCORES, GRADES, k, **convention)) for k in (1, 3, 5)]
    assert found == pytest.approx(expected, abs=1e-6)


def test_ties_count_as_their_mean_and_an_empty_request_as_asked():
    assert ndcg([0] * 6, GRADES, 1) == pytest.approx(4 / 9)
    assert ndcg(SCORES, [0] * 6, 5).isnan()
    assert [ndcg(SCORES, [0] * 6, 5, empty=value) for value in (0, 1)] == [0, 1]


@settings(max_examples=40, deadline=None, derandomize=True)
@given(st.integers(0, 10**6), st.integers(1, 12))
def test_scattered_rows_with_ties_agree_with_scikit_learn(seed, k):
    rng = np.random.default_rng(seed)
    ids = rng.permutation(np.arange(4).repeat(rng.integers(2, 20, 4)))
    scores, grades = rng.integers(6, size=(2, len(ids))) // [[1], [2]]
    expected = [ndcg_score([2 ** grades[ids == i] - 1], [scores[ids == i]], k=k) for i in range(4)]
    assert ndcg(scores, grades, k, query_ids=ids, empty=0).tolist() == pytest.approx(expected)


def test_padding_never_ranks_and_a_nan_is_not_hidden():
    scores = torch.tensor([[math.nan, -math.inf, 9, -math.inf], [math.nan, 0, 1, 2]])
    found = ndcg(scores, torch.tensor([[-1, 1, -1, 1], [0, 1, 0, 0]]), 1)
    assert found[0] == 1 and found[1].isnan()


def test_top_accuracy_wants_the_highest_grade():
    scores = [[3, 2, 1], [3, 2, 1], [1, 1, 0], [0, 1, 5]]
    assert top_accuracy(scores, [[1, 2, 0], [2, 2, 0], [2, 1, 0], [0, 1, -1]]).tolist() == [
        0,
        1,
        0.5,
        1,
    ]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: ndcg([1, 2], [1], 1), "one score for each"),
        (lambda: ndcg([], [], 1), "one score for each"),
        (lambda: ndcg([1], [1], 0), "k must be"),
        (lambda: ndcg([1], [1], gain="square"), "'exponential' or 'linear'"),
        (lambda: ndcg([1], [1], query_ids=[1, 2]), "equally long"),
    ],
)
def test_bad_arguments_are_named(call, message):
    with pytest.raises(ValueError, match=message):
        call()


@pytest.mark.parametrize("dtype", [torch.float16, torch.bfloat16])
def test_half_precision_scores_get_the_full_answer(dtype):
    scores, grades = torch.arange(100.0), (torch.arange(100) < 3).long()
    expected = sum(1 / np.log2(rank + 1) for rank in (98, 99, 100)) / (1.5 + 1 / np.log2(3))
    assert ndcg(scores.to(dtype), grades).item() == pytest.approx(expected, rel=1e-3)
