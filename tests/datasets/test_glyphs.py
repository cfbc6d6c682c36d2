import numpy as np
import torch

from metacourse.datasets import make_glyphs


def test_glyphs_are_light_ink_on_empty_paper():
    drawings = make_glyphs().drawings
    assert drawings.shape == (200, 20, 28, 28) and drawings.dtype == np.uint8
    assert np.median(drawings) == 0 and drawings.max((2, 3)).min() > 100
    assert 0.05 < drawings.mean() / 255 < 0.12  # Omniglot has 0.08
    assert len({drawing.tobytes() for drawing in drawings.reshape(-1, 28, 28)}) == 4000


def test_glyphs_repeat_and_leave_the_global_generator_alone():
    state = torch.get_rng_state()
    np.testing.assert_array_equal(make_glyphs.__wrapped__().drawings, make_glyphs().drawings)
    assert torch.equal(state, torch.get_rng_state())


def test_known_look_alikes_are_not_both_present():
    present = set(make_glyphs().names)
    assert len(present) == 200
    for name in "HINOSXZ":  # each is its own half turn
        assert f"LATIN CAPITAL LETTER {name}" not in present
    for pair in ("BQ", "DP", "NU"):
        assert not {f"LATIN SMALL LETTER {name}" for name in pair} <= present
    for latin, greek, cyrillic in [("A", "ALPHA", "A"), ("T", "TAU", "TE"), ("P", "RHO", "ER")]:
        scripts = {"LATIN": latin, "GREEK": greek, "CYRILLIC": cyrillic}
        assert sum(f"{s} CAPITAL LETTER {name}" in present for s, name in scripts.items()) <= 1
