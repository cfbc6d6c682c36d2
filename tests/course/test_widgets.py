import base64
import gc
import io
import sys
import weakref

import matplotlib.pyplot as plt
import pytest
import torch
from matplotlib.figure import Figure
from PIL import Image

from metacourse.course import widgets
from metacourse.course.widgets import WIDGET_VIEW, Explorer, choice, explore, slider


def swatch(red, size=1):
    if red > 1:
        raise ValueError("<b>too red</b>")
    return Figure(figsize=(size, size), dpi=10, facecolor=(red, 0, 0))


def picture(png):
    return Image.open(io.BytesIO(png)).convert("RGB")


def test_the_picture_follows_every_control():
    red, size = slider(0.0, 1.0), choice([1, 3])
    explorer = Explorer(swatch, {"red": red, "size": size})
    assert picture(explorer.picture.value).getcolors() == [(100, (0, 0, 0))]
    red.value, size.value = 1.0, 3
    assert picture(explorer.picture.value).getcolors() == [(900, (255, 0, 0))]


def test_one_output_holds_both_the_widget_and_a_static_picture(monkeypatch):
    shown = []
    monkeypatch.setattr(widgets, "display", lambda forms, raw: shown.append(forms))
    assert explore(swatch, red=slider(0.0, 1.0, 1.0)) is None
    (forms,) = shown
    assert WIDGET_VIEW in forms
    assert picture(base64.b64decode(forms["image/png"])).getpixel((0, 0)) == (255, 0, 0)


def test_a_redrawn_figure_is_freed_without_a_full_collection():
    def draw(red):
        figure = swatch(red)  # which refers to itself, so that only the collector can free it
        figure.subplots(2, 2)
        drawn.append(weakref.ref(figure))
        return figure

    drawn, red = [], slider(0, 1)
    Explorer(draw, {"red": red})
    red.value = 1
    gc.collect(0)
    assert drawn[-1]() is None


@pytest.mark.skipif(sys.version_info >= (3, 14), reason="its collector may count otherwise")
def test_a_redraw_puts_off_a_full_collection_that_was_due():
    red = slider(0, 1)
    Explorer(swatch, {"red": red})
    gc.disable()
    for _ in range(20):
        gc.collect(1)
    gc.enable()
    red.value = 1
    assert gc.get_count()[2] <= 1


def test_a_failed_redraw_leaves_the_collector_and_the_threads_as_they_were():
    threads, red = torch.get_num_threads(), slider(0, 2)
    Explorer(swatch, {"red": red})
    red.value = 2
    assert gc.isenabled() and torch.get_num_threads() == threads


def test_an_error_in_the_first_drawing_is_raised():
    with pytest.raises(ValueError, match="too red"):
        explore(swatch, red=slider(0, 2, 2))
    with pytest.raises(TypeError, match="must return a Figure"):
        explore(lambda red: None, red=slider(0, 1))


def test_a_later_error_is_shown_as_text_until_a_drawing_works():
    red = slider(0, 2)
    explorer = Explorer(swatch, {"red": red})
    red.value = 2
    assert "ValueError: &lt;b&gt;too red&lt;/b&gt;" in explorer.error.value
    red.value = 1
    assert explorer.error.value == ""


def test_a_pyplot_figure_is_not_left_open_to_be_shown_again():
    plt.switch_backend("agg")
    before = plt.get_fignums()
    Explorer(lambda n: plt.figure(), {"n": slider(0, 1)})
    assert plt.get_fignums() == before


def test_a_control_is_labelled_with_its_keyword_unless_it_has_a_label():
    controls = {"inner_steps": slider(0, 5), "size": choice("ab", "b", label="Side")}
    Explorer(lambda **values: swatch(0), controls)
    assert [control.description for control in controls.values()] == ["inner steps", "Side"]
    assert controls["size"].value == "b"


def test_a_slider_is_whole_only_when_all_its_numbers_are():
    assert type(slider(0, 5).value) is int
    assert slider(0, 1, 0.5).step == 0.05
    assert slider(0, 1, step=0.25).step == 0.25


@pytest.mark.parametrize(("step", "digits"), [(0.5, ".1f"), (0.005, ".3f"), (1e-5, ".5f")])
def test_the_readout_shows_a_single_step(step, digits):
    assert slider(0, 1, step=step).readout_format == digits


def test_a_slider_refuses_to_start_outside_its_range():
    with pytest.raises(ValueError, match="cannot start at 9"):
        slider(0, 5, 9)
