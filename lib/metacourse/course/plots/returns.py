"""A study of policies, update by update."""

import textwrap
from collections.abc import Sequence

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, LogLocator, NullLocator

from metacourse.checks import check_names
from metacourse.course.plots.canvas import plain
from metacourse.course.style import colour
from metacourse.studies import Results

MARKERS = "os^Dv<>"


def return_curves(results: Results, compared: Sequence[str], split: str = "test") -> Figure:
    """Every method's return, and how far those in `compared` are ahead of the first method."""
    if results.grid:
        raise ValueError("This figure is for a study without a [grid]. See results.curves().")
    curves = dict(list(results.curves(split=split).groupby("method", sort=False)))
    check_names(compared, curves, "method")
    figure = Figure(figsize=(7, 4.4))
    level, lead = figure.subplots(1, 2, width_ratios=[1.15, 1])
    for place, (method, rows) in enumerate(curves.items()):
        style = {"color": colour(method), "marker": MARKERS[place % 7], "ms": 4, "lw": 1.3}
        style |= {"capsize": 0, "elinewidth": 1, "label": plain(method)}
        beside = rows["updates"] + 0.05 * (place - len(curves) / 2 + 0.5)  # none hides another
        level.errorbar(beside, rows["mean"], rows["half_width"], **style)
        if method in compared:
            later = rows[rows["updates"] > 0]
            beside = later["updates"] + 0.15 * (compared.index(method) - len(compared) / 2 + 0.5)
            gains = later["difference"], later["difference_half_width"]
            lead.errorbar(beside, *gains, **style | {"linestyle": "", "label": None})
    means = np.concatenate([rows["mean"].dropna() for rows in curves.values()])
    if (means < 0).all():  # costs, which differ by their ratio
        level.set_yscale("symlog", linthresh=-means.max() / 2)
        level.set_yticks(
            np.negative(LogLocator(subs=(1, 3)).tick_values(-means.max(), -means.min()))
        )
        level.set_ylim(1.5 * means.min(), means.max() / 1.5)
        level.yaxis.set_minor_locator(NullLocator())
        level.yaxis.set_major_formatter(FuncFormatter(lambda value, _: f"−{-value:g}"))
    baseline = next(iter(curves))
    lead.axhline(0, color=colour(baseline), linewidth=1.2, zorder=0)
    level.set(xlabel="updates", xticks=rows["updates"], ylabel="return (higher is better)")
    lead.set(
        xlabel="updates", xticks=rows["updates"][1:], ylabel=plain(f"return minus {baseline}'s")
    )
    figure.legend(
        loc="outside upper center", ncols=7, columnspacing=0.9, handletextpad=0.3, fontsize=9
    )
    scored = next(record[split] for record in results.records if split in record)
    note = (
        f"{results.title}. Measured on {scored['episodes']} new tasks ({scored['data']}); 95% "
        f"intervals over {rows['seeds'].max()} seeds, paired on the right."
    )
    figure.supxlabel(plain(textwrap.fill(note, 110)), size=8)
    return figure
