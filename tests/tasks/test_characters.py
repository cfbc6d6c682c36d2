import hashlib

import numpy as np
import pytest
import torch

from metacourse.datasets import DataUnavailable, make_glyphs, read_omniglot
from metacourse.tasks import glyphs, omniglot, omniglot_or_glyphs


@pytest.fixture
def real():
    try:
        return read_omniglot()
    except DataUnavailable:
        pytest.skip("Omniglot is not in METACOURSE_DATA")


@pytest.fixture(params=[glyphs, omniglot])
def source(request):
    if request.param is omniglot:
        request.getfixturevalue("real")
    return request.param


def characters_of(tasks):
    return {name.rsplit(" ", 1)[0] for name in tasks.class_names.values()}


def test_all_turns_of_a_character_stay_in_one_split(source):
    splits = source(ways=20)
    counts = [len(characters_of(tasks)) for tasks in splits]
    assert counts == ([1100, 100, 423] if source is omniglot else [130, 20, 50])
    assert len(set().union(*map(characters_of, splits))) == sum(counts)
    assert [len(tasks.class_names) for tasks in splits] == [4 * count for count in counts]


def test_images_are_the_named_character_turned_as_named(source):
    characters = read_omniglot() if source is omniglot else make_glyphs()
    tasks = source(ways=20).test
    episode = tasks.sample(1).task(0)
    assert episode.support_x.shape == (20, 1, 28, 28) and episode.support_x.dtype == torch.float32
    for image, number in zip(episode.support_x, episode.classes.tolist(), strict=True):
        name, angle = tasks.class_names[number].rstrip("°").rsplit(" ", 1)
        upright = image[0].rot90(-int(angle) // 90).numpy()
        drawings = characters.drawings[characters.names.index(name)] / 255
        assert np.abs(drawings - upright).max((1, 2)).min() < 1e-6


def test_training_options_leave_validation_and_test_alone(source):
    plain, biased = source(), source(labels="fixed", train_classes=200)
    for one, other in zip(plain[1:], biased[1:], strict=True):
        assert one.describe() == other.describe()
        torch.testing.assert_close(one.sample(5), other.sample(5), rtol=0, atol=0)
    assert [len(column.unique()) for column in biased.train.sample(1000).classes.T] == [40] * 5
    assert biased.train.class_names == source(train_classes=200).train.class_names
    assert len(characters_of(biased.train)) == min(200, len(characters_of(plain.train)))


def test_calls_share_their_images(source):
    one, other = source().train, source(20, 5, train_classes=200).train
    assert one._examples.data_ptr() == other._examples.data_ptr()


def test_raw_pixels_beat_chance_but_do_not_solve_the_tasks(source):
    episodes = source().test.sample(400)
    nearest = torch.cdist(episodes.query_x.flatten(2), episodes.support_x.flatten(2)).argmin(-1)
    assert 0.35 < (nearest == episodes.query_y).float().mean() < 0.6


def test_the_omniglot_split_never_changes(real):
    """The shipped checkpoints were trained on this split."""
    by_hash = sorted(real.names, key=lambda name: hashlib.sha256(f"[0]{name}".encode()).digest())
    expected = [by_hash[:1100], by_hash[1100:1200], by_hash[1200:]]
    assert [characters_of(tasks) for tasks in omniglot()] == [set(part) for part in expected]


def test_the_chooser_prefers_omniglot(real, capsys):
    assert omniglot_or_glyphs(20, 5).test.describe() == omniglot(20, 5).test.describe()
    assert capsys.readouterr().out == "Using Omniglot (Lake, Salakhutdinov and Tenenbaum 2015).\n"


def test_omniglot_never_substitutes(tmp_path, monkeypatch):
    monkeypatch.setenv("METACOURSE_DATA", str(tmp_path))
    monkeypatch.setenv("METACOURSE_CACHE", str(tmp_path))
    with pytest.raises(DataUnavailable, match="images_background.zip is missing"):
        omniglot()


@pytest.mark.parametrize(
    ("count", "message"), [(0, "positive"), (4, "need 5 classes"), (521, "only 520")]
)
def test_impossible_train_classes(count, message):
    with pytest.raises(ValueError, match=message):
        glyphs(train_classes=count)
