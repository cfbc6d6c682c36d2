"""A picture that is redrawn when the reader moves a control."""

import base64
import gc
import html
import io
import traceback
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from decimal import Decimal

import ipywidgets as widgets
import matplotlib.pyplot as plt
import torch
from IPython.display import display
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure

WIDGET_VIEW = "application/vnd.jupyter.widget-view+json"


def slider(
    low: float, high: float, value: float | None = None, *, step: float = 0, label: str = ""
) -> widgets.Widget:
    """A slider that starts at `value`, or at `low`.

    Given only integers it moves by 1, and otherwise in 20 steps, unless `step` is set.
    """
    value = low if value is None else value
    if not low <= value <= high:
        raise ValueError(f"A slider from {low} to {high} cannot start at {value}.")
    settings = {"min": low, "max": high, "value": value, "description": label}
    if all(isinstance(number, int) for number in (low, high, value, step)):
        return widgets.IntSlider(step=step or 1, **settings)
    step = step or (high - low) / 20
    decimals = len(f"{Decimal(f'{step:.3g}'):f}".partition(".")[2])
    return widgets.FloatSlider(step=step, readout_format=f".{decimals}f", **settings)


def choice(options: Iterable[object], value: object = None, *, label: str = "") -> widgets.Widget:
    """A menu of `options` that starts at `value`, or at the first."""
    options = list(options)
    start = options[0] if value is None else value
    return widgets.Dropdown(options=options, value=start, description=label)


def explore(draw: Callable[..., Figure], **controls: widgets.Widget) -> None:
    """Show `draw(**values)` under the controls, and redraw it whenever one of them changes.

    `draw` returns a new figure and changes nothing else. A control without a label is labelled
    with its keyword.
    """
    explorer = Explorer(draw, controls)
    # One output in two forms: a live notebook shows the widget, and GitHub the picture.
    forms = {
        WIDGET_VIEW: {"model_id": explorer.box.model_id, "version_major": 2, "version_minor": 0},
        "image/png": base64.b64encode(explorer.picture.value).decode(),
        "text/plain": f"Run this cell to change: {', '.join(controls)}",
    }
    display(forms, raw=True)


class Explorer:
    """The widgets behind `explore`. It avoids `interact` and `Output`, which hide exceptions."""

    def __init__(self, draw: Callable[..., Figure], controls: dict[str, widgets.Widget]) -> None:
        self.draw = draw
        self.controls = controls
        # An error in this first drawing stops the cell, so a broken chapter fails its test.
        self.picture = widgets.Image(value=self.render(), format="png")
        self.picture.layout.max_width = "100%"
        self.error = widgets.HTML()
        for name, control in controls.items():
            control.description = control.description or name.replace("_", " ")
            control.style.description_width = "initial"
            control.layout.width = "24em"
            control.layout.margin = "2px 1.5em 2px 2px"  # or a menu touches the next label
            # While the kernel is busy the browser keeps only the newest value, so none queue up.
            control.observe(self._redraw, names="value")
        row = widgets.HBox(list(controls.values()), layout={"flex_flow": "row wrap"})
        self.box = widgets.VBox(
            [row, self.error, self.picture], layout={"align_items": "flex-start"}
        )

    def render(self, **overrides: object) -> bytes:
        """The picture as a PNG file, for the controls' values or those given here."""
        values = {name: control.value for name, control in self.controls.items()}
        figure = self.draw(**values | overrides)
        if not isinstance(figure, Figure):
            raise TypeError(f"The drawing function must return a Figure, not {figure!r}.")
        plt.close(figure)  # or the notebook would also show a figure that pyplot made
        png = io.BytesIO()
        FigureCanvasAgg(figure).print_png(png)  # draws once, where `savefig` draws twice
        return png.getvalue()

    def _redraw(self, _change: object) -> None:
        try:
            with _undisturbed():
                self.picture.value = self.render()
        except Exception:  # no cell is running, so Jupyter would only write this to its log
            self.error.value = f"<pre>{html.escape(traceback.format_exc())}</pre>"
        else:
            self.error.value = ""


@contextmanager
def _undisturbed() -> Iterator[None]:
    """Keeps away the two things that stall a redraw."""
    collecting, threads = gc.isenabled(), torch.get_num_threads()
    # A full collection takes 200 ms or more among PyTorch's objects. Freezing restarts the count
    # towards the next, and a figure that is not seen until it is dead goes in a quick one.
    gc.freeze()
    gc.unfreeze()
    gc.disable()
    torch.set_num_threads(max(1, threads - 1))  # or all wait for the core that the browser has
    try:
        yield
    finally:
        torch.set_num_threads(threads)
        if collecting:
            gc.enable()
