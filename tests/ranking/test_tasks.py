import numpy as np
import pytest
import torch

import metacourse as mc
from metacourse.datasets.generated import make_rows

ROWS = make_rows(120, 4, 3)


def numbered(**options):
    """A request's last feature is its id."""
    features = np.column_stack([ROWS.features, ROWS.query_ids])
    options = {"domains": ROWS.query_ids % 4, "rescale": False, "keep_order": True} | options
    return mc.tasks.ranking(features, *ROWS[1:], 3, 8, **options)


def test_an_episode_holds_whole_distinct_requests_of_one_domain():
    seen = []
    for tasks in numbered():
        batch = tasks.sample(20, seed=1)
        x, y = (part.unflatten(0, (20, 11)) for part in batch.pooled())
        ids = x[:, :, 0, -1].long()
        assert (ids % 4 == batch.classes).all()
        assert all(len(set(row)) == 11 for row in ids.tolist())
        for request, grades, number in zip(x[0], y[0], ids[0].tolist(), strict=True):
            own = ROWS.query_ids == number
            assert request[grades >= 0, :-1].tolist() == ROWS.features[own].tolist()
            assert grades[grades >= 0].tolist() == ROWS.grades[own].tolist()
            assert grades.max() > 0 and not request[grades < 0].any()
        assert not np.intersect1d(ids[:, :7], ids[:, 7:]).size  # the two halves of a search
        seen += batch.classes.unique().tolist()
    assert sorted(seen) == [0, 1, 2, 3]


def test_a_file_sorted_by_grade_does_not_show_it():
    ids, grades = np.arange(600).repeat(4), np.tile([2, 1, 0, 0], 600)
    tasks = mc.tasks.ranking(grades[:, None], grades, ids, domains=ids % 3, rescale=False)
    x, y = tasks.test.sample(20).pooled()
    assert torch.equal(x[..., 0].long(), y)
    assert (y == 2).float().mean(0).tolist() == pytest.approx([0.25] * 4, abs=0.1)


def test_batch_norm_is_refused_where_it_would_measure_padding():
    model = torch.nn.Sequential(torch.nn.BatchNorm1d(5), torch.nn.Linear(5, 1))
    with pytest.raises(ValueError, match="Use nn.LayerNorm"):
        mc.evaluate(mc.MAML(model, loss=mc.ranking.pair_loss), numbered().test)


def test_rows_that_lie_apart_give_the_same_tasks():
    place = np.arange(len(ROWS.grades)) - np.searchsorted(ROWS.query_ids, ROWS.query_ids)
    order = np.argsort(place, kind="stable")  # every request's first row, then every second...
    together, apart = (mc.tasks.ranking(*rows, 3, 8) for rows in (ROWS, [x[order] for x in ROWS]))
    assert [each.describe() for each in together] == [each.describe() for each in apart]


def test_k_means_finds_planted_domains_and_only_as_many_as_the_sizes_allow():
    features = np.column_stack([ROWS.features, 30 * np.eye(3)[ROWS.query_ids % 3], ROWS.query_ids])
    splits = mc.tasks.ranking(features, *ROWS[1:], 5, 25, rescale=False)
    assert "3 domains by k-means, silhouette 0." in splits.train.name
    for tasks in splits:
        assert len((tasks.sample(4).query_x[:, :, 0, -1] % 3).unique()) == 1


def test_the_split_and_the_training_pool():
    first, second = (mc.tasks.generated_intents(split=split, train_requests=40) for split in (0, 1))
    assert [len(each.domains) for each in first] == [3, 1, 2]
    assert first.test.domains.keys() != second.test.domains.keys()
    assert set(first.train.domains.values()) == {40} and min(first.test.domains.values()) > 400


def test_pad_rescales_within_each_request():
    x, grades = mc.ranking.pad([[5, 1], [0, 0], [9, 1], [6, 1]], [0, 1, 2, 1], ["b", "a", "b", "b"])
    assert x.tolist() == [[[0, 0]] * 3, [[0, 0], [1, 0], [0.25, 0]]]
    assert grades.tolist() == [[1, -1, -1], [0, 2, 1]]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"shots": 200}, "no three clusters of 230"),
        ({"shots": 200, "domains": ROWS.query_ids % 3}, "need 230 requests"),
        ({"domains": ROWS.query_ids % 2}, "three domains"),
        ({"domains": np.arange(len(ROWS.grades)) % 3}, "query 0 lie in several"),
        ({"domains": [1, 2]}, "one for each"),
        ({"grades": ROWS.grades - 1}, "not -1"),
        ({"grades": ROWS.grades[1:]}, "shapes are"),
        ({"features": ROWS.features * np.nan}, "Row 0 has a NaN"),
        ({"groups": [1, 1]}, "add up to the 4"),
        ({"features": np.ones((5001, 1)), "grades": [1] * 5001, "query_ids": [3] * 5001}, "5,000"),
    ],
)
def test_bad_input_is_named(change, message):
    with pytest.raises(ValueError, match=message):
        mc.tasks.ranking(**ROWS._asdict() | change)


def test_a_random_ranker_scores_exactly_chance():
    score = mc.evaluate(mc.ranking.RandomRanker(), mc.tasks.generated_intents().test, 4)
    torch.testing.assert_close(score.values, np.full(4, 1 / 6), atol=1e-6, rtol=0)
