"""The plots of an analysis."""

import math
from functools import partial
from typing import Any

import numpy as np

from landform.analysis.baselines import Links
from landform.analysis.landscape import Analysis
from landform.arrays import Floats
from landform.ela.groups.ic import Curves
from landform.report.drawing import BLUE, GREY, ORANGE, axis_label, image, log_axis, wants_log
from landform.report.landscape_plots import mark_levels

MOST_INPUTS = 24  # Tuned.
_MOST_DOTS = 5_000  # Tuned.


def _dots(axes: Any, across: Floats, up: Floats, badness: Floats) -> None:
    """A scatter with the best tenth marked; a large sample is thinned evenly by rank."""
    shown = np.argsort(badness)[:: math.ceil(len(badness) / _MOST_DOTS)]
    good = badness[shown] <= np.quantile(badness, 0.1, method="lower")
    size = float(np.clip(4000 / len(shown), 5, 22))
    for rows, colour, alpha, label in (
        (shown[~good], GREY, 0.5, "other points"),
        (shown[good], ORANGE, 0.9, "best 10%"),
    ):
        axes.scatter(
            across[rows], up[rows], size, colour, alpha=alpha, lw=0, label=label, rasterized=True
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
    axes.hist(y, edges, color=BLUE, edgecolor="white", lw=0.5)
    axes.axvline(y.max() if analysis.maximize else y.min(), color=ORANGE, label="best point")
    axes.set(xlabel=axis_label(analysis.table.objective), ylabel="Number of points")
    axes.yaxis.get_major_locator().set_params(integer=True)
    axes.legend(loc="lower left", bbox_to_anchor=(0, 1))
    if log:
        log_axis(axes, "x")


def _against_input(analysis: Analysis, column: int, axes: Any) -> None:
    usual = ~analysis.evidence.placeholders
    across, y = analysis.x[usual, column], analysis.y[usual]
    _dots(axes, across, y, -y if analysis.maximize else y)
    axes.plot(*_binned_medians(across, y), color=BLUE, marker="o", ms=3)
    axes.set(
        xlabel=axis_label(analysis.table.inputs[column]),
        ylabel=axis_label(analysis.table.objective),
    )
    axes.locator_params(nbins=5)
    mark_levels(axes, "x", analysis.table.categories.get(analysis.table.inputs[column]))
    if not usual.all():
        marked = analysis.x[~usual, column][:_MOST_DOTS]
        top = axes.get_xaxis_transform()
        axes.plot(
            marked,
            np.ones(len(marked)),
            "|",
            color="black",
            transform=top,
            clip_on=False,
            rasterized=True,
        )
    for which, values in (("x", across), ("y", y)):
        if wants_log(values) or (
            which == "x" and analysis.table.inputs[column] in analysis.log_inputs
        ):
            log_axis(axes, which)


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
    axes.legend(loc="lower left", bbox_to_anchor=(0, 1), ncols=2)


def _better_distances(analysis: Analysis, links: Links, axes: Any) -> None:
    badness = (-analysis.y if analysis.maximize else analysis.y)[links.rows]
    rank = 100 * np.sort(badness).searchsorted(badness) / len(badness)
    _dots(axes, rank, links.better, badness)
    axes.axhline(links.nearest.mean(), color=BLUE, label="usual spacing")
    axes.set(xlabel="Rank of the point, from best to worst (%)", xlim=(-2, 102), ylim=(0, None))
    axes.set_ylabel("Distance to a better point")
    axes.legend(
        loc="lower left",
        bbox_to_anchor=(0, 1),
        ncols=3,
        markerscale=2,
        columnspacing=1,
        handletextpad=0.4,
    )


def _inputs_to_show(analysis: Analysis) -> list[int]:
    """Every input that varies, or those along which the median objective moves most."""
    x = analysis.x
    varying = np.flatnonzero(x.max(axis=0) > x.min(axis=0)).tolist()
    if len(varying) > MOST_INPUTS:
        varying.sort(key=lambda column: -np.ptp(_binned_medians(x[:, column], analysis.y)[1]))
    return sorted(varying[:MOST_INPUTS])


def draw(analysis: Analysis) -> dict[str, Any]:
    """Images by name; "inputs" holds a (name, image) for each input shown."""
    evidence, wide = analysis.evidence, (5.0, 3.3)
    return {
        "distribution": image(partial(_distribution, analysis), wide),
        "inputs": [
            (analysis.table.inputs[c], image(partial(_against_input, analysis, c), (3.5, 2.8)))
            for c in _inputs_to_show(analysis)
        ],
        "information": evidence.curves and image(partial(_information, evidence.curves), wide),
        "links": evidence.links
        and image(partial(_better_distances, analysis, evidence.links), wide),
    }
