from collections import Counter
from itertools import permutations

import numpy as np
import pytest
from scipy.stats import chisquare

from metacourse.tasks.sampling import draw_distinct, generator


@pytest.mark.parametrize(("size", "count"), [(5, 3), (4, 4), (6, 1)])
def test_every_ordered_draw_is_equally_likely(size, count):
    draws = Counter(map(tuple, draw_distinct(generator(0), np.full(20_000, size), count).tolist()))
    assert set(draws) == set(permutations(range(size), count))
    assert chisquare(list(draws.values())).pvalue > 0.001


def test_a_draw_needs_no_memory_for_what_is_not_drawn():
    assert draw_distinct(generator(0), np.array([10**15]), 5).max() > 10**12


def test_similar_seeds_give_other_numbers():
    seeds = [0, (0, 0), (0, 0, 0), 1, (1, 0), (0, 1), 2**32, (1, 23), (12, 3)]
    assert len({generator(seed).random() for seed in seeds}) == len(seeds)


@pytest.mark.parametrize("seed", [-1, (1, -1), 0.5, None, "0", ()])
def test_bad_seeds(seed):
    with pytest.raises(ValueError, match="seed must be"):
        generator(seed)
