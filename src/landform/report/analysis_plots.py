"""The plots of an analysis."""

import math
from functools import partial
from typing import Any

import numpy as np

from landform.analysis.baselines import Links
from landform.analysis.landscape import Analysis
from landform.arrays import Floats
from landform.ela.groups.ic import Curves
from landform.report import ranking_plots
from landform.report.drawing import (
    BLUE,
    GREY,
    INK,
    ORANGE,
    SMALL,
    Picture,
    axis_label,
    legend,
    log_axis,
    name_levels,
    wants_log,
)

_MOST_INPUTS = 9  # Tuned.
_FEWEST_INPUTS = 3  # Tuned.
_IDLE = 0.01  # Tuned. A smaller share is not worth a plot among many.
_MOST_DOTS = 2_000  # Tuned.


def _dots(axes: Any, analysis: Analysis, across: Floats, up: Floats, y: Floats) -> None:
    """A scatter with the better tenth of y marked; a large sample is thinned evenly by rank."""
    badness = -y if analysis.maximize else y
    shown = np.argsort(badness)[:: math.ceil(len(badness) / _MOST_DOTS)]
    good = badness[shown] <= np.quantile(badness, 0.1, method="lower")
    size = float(np.clip(4000 / len(shown), 5, 22))
    others, marked = shown[~good], shown[good]
    axes.scatter(across[others], up[others], size, GREY, alpha=0.7, lw=0, rasterized=True)
    tenth = f"{'highest' if analysis.maximize else 'lowest'} 10%"
    axes.scatter(
        across[marked], up[marked], 2 * size, ORANGE, marker="^", lw=0, label=tenth, rasterized=True
    )


def _binned_medians(across: Floats, up: Floats) -> tuple[Floats, Floats]:
    """Medians at each level of an input, or in up to ten equally filled bins."""
    edges = np.unique(across)
    if len(edges) > min(12, len(across) / 3):
        shares = np.linspace(0, 1, int(np.clip(len(across) // 12, 2, 10)), endpoint=False)
        edges = np.unique(np.quantile(across, shares, method="lower"))
    bin_of = edges.searchsorted(across, side="right") - 1
    bins = [bin_of == index for index in range(len(edges))]
    return np.array([np.median(across[b]) for b in bins]), np.array(
        [np.median(up[b]) for b in bins]
    )


def _distribution(analysis: Analysis, axes: Any) -> None:
    y = analysis.y[~analysis.evidence.placeholders]
    log = wants_log(y)
    count = int(np.clip(math.sqrt(len(y)) * 1.5, 5, 50))
    edges = np.unique((np.geomspace if log else np.linspace)(y.min(), y.max(), count + 1))
    if len(edges) < 2:
        edges = y[0] + np.array([-0.5, 0.5]) * max(1, abs(y[0]) / 100)
    axes.hist(y, edges, color=BLUE, alpha=0.7, edgecolor="white", lw=0.5)
    best = "best that passes" if analysis.best_passes else "best point"
    if analysis.best_passes is False:
        best += ", which fails"
    axes.axvline(analysis.best[1], color=INK, ls="--", label=best)
    axes.set(
        xlabel=axis_label(analysis.table.objective, analysis.table.inputs),
        ylabel="Number of points",
    )
    axes.yaxis.get_major_locator().set_params(integer=True)
    legend(axes)
    if log:
        log_axis(axes, "x")


def _against_input(analysis: Analysis, column: int, axes: Any) -> None:
    table, usual = analysis.table, ~analysis.evidence.placeholders
    name, every, y = table.inputs[column], analysis.x[:, column], analysis.y[usual]
    if places := table.categories.get(name):
        # The options get a strip each, in the order of their means.
        every = np.searchsorted(list(places.values()), every).astype(float)
        levels = np.unique(every[usual])
        medians = [np.median(y[every[usual] == level]) for level in levels]
        axes.plot(levels, medians, "_", color=BLUE, ms=10, mew=2.5, label="median")
        every += np.random.default_rng(0).uniform(-0.25, 0.25, len(every))
        name_levels(axes, "x", range(len(places)), places)
    else:
        axes.plot(*_binned_medians(every[usual], y), color=BLUE, marker="o", ms=3, label="median")
        if wants_log(every[usual]) or name in analysis.log_inputs:
            log_axis(axes, "x")
    _dots(axes, analysis, every[usual], y, y)
    axes.set(
        xlabel=axis_label(name, table.inputs), ylabel=axis_label(table.objective, table.inputs)
    )
    if not usual.all():
        marked = every[~usual][:_MOST_DOTS]
        top = {"transform": axes.get_xaxis_transform(), "clip_on": False, "rasterized": True}
        axes.plot(marked, np.ones(len(marked)), "|", color=INK, **top)
    if wants_log(y):
        log_axis(axes, "y")
    legend(axes)


def _information(curves: Curves, axes: Any) -> None:
    epsilon, entropy, changes = (values[1:] for values in curves)
    # The thresholds span twenty decades or more; show those over which something happens.
    moving = np.flatnonzero((np.abs(entropy - entropy[0]) > 0.01) & (entropy > 0))
    shown = slice(max(moving[0] - 50, 0), moving[-1] + 50) if len(moving) else slice(None)
    decades = np.log10(epsilon[shown])
    axes.plot(decades, entropy[shown], color=BLUE, label="variety of steps (H)")
    axes.plot(decades, changes[shown], color=ORANGE, ls="--", label="share of turns (M)")
    axes.xaxis.get_major_locator().set_params(integer=True)
    axes.xaxis.set_major_formatter(
        lambda power, _: f"{10**power:g}" if abs(power) < 5 else f"1e{power:.0f}"
    )
    axes.set(xlabel="Slopes below this count as flat (ε)", ylim=(0, 1))
    legend(axes)


def _better_distances(analysis: Analysis, links: Links, axes: Any) -> None:
    y = analysis.y[links.rows]
    badness = -y if analysis.maximize else y
    rank = 100 * np.sort(badness).searchsorted(badness) / len(badness)
    _dots(axes, analysis, rank, links.better, y)
    axes.axhline(links.nearest.mean(), color=BLUE, label="usual spacing")
    axes.set(xlabel="Rank of the point, from best to worst (%)", xlim=(-2, 102), ylim=(0, None))
    axes.set_ylabel("Distance to a better point")
    legend(axes)


def _inputs_to_show(analysis: Analysis) -> list[int]:
    """By rank; without a ranking, by how far the median moves. Of many, only those that matter."""
    x, names = analysis.x, analysis.table.inputs
    varying = np.flatnonzero(x.max(axis=0) > x.min(axis=0)).tolist()
    found = analysis.sensitivity
    if not found or not found.ranking:
        varying.sort(key=lambda column: -np.ptp(_binned_medians(x[:, column], analysis.y)[1]))
        return varying[:_MOST_INPUTS]
    varying.sort(key=lambda column: -found.total.get(names[column], 0))
    if len(varying) <= _MOST_INPUTS:
        return varying
    matter = sum(share >= _IDLE for share in found.total.values())
    return varying[: int(np.clip(matter, _FEWEST_INPUTS, _MOST_INPUTS))]


def against_inputs(analysis: Analysis) -> list[Picture]:
    table = analysis.table
    return [
        Picture(
            partial(_against_input, analysis, column),
            f"{table.objective} against {table.inputs[column]}",
            SMALL,
        )
        for column in _inputs_to_show(analysis)
    ]


def main(analysis: Analysis) -> Picture:
    if analysis.sensitivity and analysis.sensitivity.ranking:
        return ranking_plots.main(analysis.sensitivity)
    return against_inputs(analysis)[0]


def draw(analysis: Analysis) -> dict[str, Any]:
    curves, links = analysis.evidence.curves, analysis.evidence.links
    turns = "How varied the steps of a walk through the points are, and how often it turns"
    nearest = "The distance from each point to its nearest better point"
    histogram = f"Histogram of {analysis.table.objective}"
    return {
        "distribution": Picture(partial(_distribution, analysis), histogram),
        "inputs": against_inputs(analysis),
        "information": curves and Picture(partial(_information, curves), turns),
        "links": links and Picture(partial(_better_distances, analysis, links), nearest),
    }
