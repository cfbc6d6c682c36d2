import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

from metacourse.tasks import from_tensors


def traceable(sizes, **options):
    """Tasks in which each example is (its class, its row)."""
    y = np.random.default_rng(0).permutation(np.arange(len(sizes)).repeat(sizes))
    return from_tensors(np.stack([y, np.arange(len(y))], 1), y, **options)


@settings(derandomize=True, deadline=None, max_examples=50, database=None)
@given(
    sizes=st.lists(st.integers(6, 12), min_size=4, max_size=9),
    ways=st.integers(1, 4),
    shots=st.integers(1, 3),
    queries=st.integers(1, 3),
    labels=st.sampled_from(["shuffled", "fixed"]),
    seed=st.integers(0),
)
def test_episodes_are_well_formed(sizes, ways, shots, queries, labels, seed):
    tasks = traceable(sizes, ways=ways, shots=shots, queries=queries, labels=labels)
    for support_x, support_y, query_x, query_y, classes in zip(*tasks.sample(3, seed), strict=True):
        assert len(classes.unique()) == ways
        assert support_y.tolist() == sorted(list(range(ways)) * shots)
        assert query_y.bincount().tolist() == [queries] * ways
        assert torch.equal(support_x[:, 0], classes[support_y])
        assert torch.equal(query_x[:, 0], classes[query_y])
        assert len(torch.cat([support_x, query_x])[:, 1].unique()) == ways * (shots + queries)


def test_position_reveals_no_query_label_and_every_example_is_used():
    episodes = traceable([2, 3, 9, 4, 20, 2]).sample(3000)
    shares = torch.nn.functional.one_hot(episodes.query_y).float().mean(0)
    assert (shares - 0.2).abs().max() < 0.03
    assert len(episodes.support_x[..., 1].unique()) == len(episodes.query_x[..., 1].unique()) == 40


@pytest.mark.parametrize(("labels", "sizes"), [("fixed", [3, 3, 2, 2, 2]), ("shuffled", [12] * 5)])
def test_which_classes_each_label_stands_for(labels, sizes):
    classes = traceable([2] * 12, labels=labels).sample(500).classes
    assert [len(column.unique()) for column in classes.T] == sizes
    assert len(classes.unique()) == 12


@pytest.mark.parametrize(("validation", "test"), [(0.2, 0.3), (4, 6)])
def test_split_divides_the_classes(validation, test):
    tasks = traceable(range(2, 22), ways=3)
    splits = tasks.split(validation, test)
    assert [len(part.class_names) for part in splits] == [10, 4, 6]
    assert sorted(number for part in splits for number in part.class_names) == list(range(20))
    for part in splits:
        episodes = part.sample(100)
        assert set(episodes.classes.flatten().tolist()) == set(part.class_names)
        assert torch.equal(episodes.support_x[..., 0], episodes.classes)
    assert tasks.split(validation, test, seed=1).test.class_names != splits.test.class_names


def test_split_fixes_training_labels_only():
    fixed, shuffled = (traceable([2] * 30, labels=kind).split() for kind in ("fixed", "shuffled"))
    assert [part.labels for part in fixed] == ["fixed", "shuffled", "shuffled"]
    assert fixed.test.describe() == shuffled.test.describe()


def test_describe_notices_one_changed_value():
    x, y = torch.eye(20), torch.arange(20) % 5
    before = from_tensors(x, y).describe()
    assert from_tensors(x.clone(), y, name="renamed").describe() == before
    assert from_tensors(x, y, shots=2).describe() != before
    x[13, 7] = 1e-6
    assert from_tensors(x, y).describe() != before


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"ways": 7}, "need 7 classes, but there are only 6"),
        ({"shots": 3}, "need 4 examples of each class, but class '2' .* has only 3"),
        ({"ways": 0}, "ways must be a positive integer"),
        ({"shots": 1.5}, "shots must be a positive integer"),
        ({"queries": -1}, "queries must be a positive integer"),
        ({"labels": "random"}, "must be 'shuffled' or 'fixed'"),
    ],
)
def test_impossible_episodes(options, message):
    with pytest.raises(ValueError, match=message):
        traceable([5, 5, 3, 5, 5, 5], **options)


@pytest.mark.parametrize(
    ("test", "message"), [(2, "needs 5 classes"), (0.9, "leave 0 of the 20"), (1.0, "fraction")]
)
def test_impossible_splits(test, message):
    with pytest.raises(ValueError, match=message):
        traceable([2] * 20).split(5, test)
