"""A study's rows beside the figures that the GRE-METL paper quotes."""

import textwrap

from matplotlib.figure import Figure

from metacourse import papers
from metacourse.course.plots.canvas import plain
from metacourse.course.style import colour
from metacourse.studies import Results

PAPERS_DATA = {1: "private requests", 2: "MQ2007", 3: "mini-ImageNet", 4: "AwA2's images"}


def beside_the_paper(results: Results, table: int, measure: str = "score") -> Figure:
    """Each method's splits, mean and interval, and then the paper's figure, on other data."""
    metric = results.records[0]["metric"] if measure == "score" else measure
    quoted = papers.quoted("GRE-METL", table, metric).to_dict("index")
    summary = results.summary(measure).set_index("method")
    methods = [
        *(m for m in quoted if m in summary.index),
        *(m for m in summary.index if m not in quoted),
    ]
    figure = Figure(figsize=(7, 1.85 + 0.28 * len(methods)))
    ours, theirs = figure.subplots(1, 2, sharex=True, sharey=True)
    tested = results.runs[results.runs["stage"] == "test"]
    for place, method in enumerate(methods):
        splits, shade = (
            100 * tested.loc[tested["method"] == method, measure],
            colour(method, "#666666"),
        )
        mean, width = 100 * summary.loc[method, ["mean", "half_width"]]
        ours.plot(splits, [place + 0.28] * len(splits), "|", color="#777777", ms=4)
        ours.errorbar(mean, place, xerr=width, fmt="o", color=shade)
        if row := quoted.get(method):
            theirs.errorbar(
                float(row["mean"]),
                place,
                xerr=float(row["plus_minus"]),
                fmt="D",
                mfc="white",
                color=shade,
                ms=5,
            )
    ours.set_yticks(range(len(methods)), [plain(method) for method in methods])
    ours.set_ylim(len(methods) - 0.3, -0.6)
    titles = "Ours (ticks: the splits)", f"Table {table} ({PAPERS_DATA[table]})"
    for ax, title in zip((ours, theirs), titles, strict=True):
        ax.set_title(title, size=10)
        ax.set_xlabel(plain(f"{metric} (%)"))
        ax.grid(axis="y")
    figure.supxlabel(
        plain(
            textwrap.fill(f"Ours: {results.footnote}. The paper calls its bars 99% intervals.", 110)
        ),
        size=8,
    )
    return figure
