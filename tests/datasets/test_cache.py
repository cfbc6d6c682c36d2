from dataclasses import dataclass

from metacourse.datasets.cache import cached


@dataclass
class Data:
    names: tuple


def test_a_new_cache_file_replaces_only_those_of_the_same_set_and_size(tmp_path):
    for name in ("photos-1-8-old", "photos-1-84-old", "letters-1-old", "photos-1-8-new"):
        cached(tmp_path / f"{name}.npz", lambda: Data(("a",)), Data)
    left = {path.stem for path in tmp_path.iterdir()}
    assert left == {"photos-1-84-old", "letters-1-old", "photos-1-8-new"}
