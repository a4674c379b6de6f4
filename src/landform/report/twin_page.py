"""What the page of a twin shows."""

from functools import partial
from itertools import combinations, pairwise
from typing import Any

import numpy as np
from matplotlib.colors import BoundaryNorm

from landform.arrays import Floats
from landform.report.drawing import BLUE, GREY, ORANGE, axis_label, image, log_axis
from landform.report.twin import caution, overview
from landform.twin.function import Twin
from landform.twin.records import TOLERANCE, Trace

_MOST_SLICES = 6  # Tuned.
_WIDEST_GAP = 9.0  # Tuned.
_MARKED = ORANGE, BLUE, "#3d8b5a"


def context(twin: Twin) -> dict[str, Any]:
    free = twin.surface.box.free
    pairs = list(combinations(free, 2) if len(free) < 5 else pairwise([*free, free[0]]))
    slices = [image(partial(_map, twin, pair), (4.2, 3.4)) for pair in pairs[:_MOST_SLICES]]
    if len(free) < 3:
        slices += [image(partial(_line, twin, at), (4.2, 3.4)) for at in free]
    return {
        "twin": twin,
        "twin_caution": caution(twin),
        "twin_overview": overview(twin),
        "twin_gaps": {
            name: None
            if check.gap is None
            else 50 + 50 * float(np.clip(check.gap / _WIDEST_GAP, -1, 1))
            for name, check in twin.report.features.items()
        },
        "twin_band": 100 * TOLERANCE / _WIDEST_GAP,
        "twin_slices": slices,
        "twin_trace": {
            part: image(partial(_steps, twin.trace, part), (4.2, 3.6))
            for part in ("error", "sensitivity", "signal")
            if len(twin.trace)
        },
    }


def _along(twin: Twin, at: int, count: int) -> Floats:
    return twin.surface.box.part([at]).from_unit(np.linspace(0, 1, count)[:, None])[:, 0]


def _name_axis(twin: Twin, axes: Any, which: str, at: int) -> None:
    getattr(axes, f"set_{which}label")(axis_label(twin.inputs[at]))
    if at in twin.surface.box.logs:
        log_axis(axes, which)
    if places := twin.surface.inputs.places.get(twin.inputs[at]):
        getattr(axes, f"set_{which}ticks")(
            [*places.values()], [axis_label(str(each)) for each in places]
        )
        axes.tick_params(which, labelrotation=90 if which == "x" else 0)


def _map(twin: Twin, pair: tuple[int, int], axes: Any) -> None:
    """Colours are spread evenly by rank, so that a long tail does not hide the valleys."""
    across, up = np.meshgrid(*(_along(twin, at, 160) for at in pair))
    points = np.tile(twin.optimum.x, (across.size, 1))
    points[:, pair] = np.c_[across.ravel(), up.ravel()]
    y = twin(points).reshape(across.shape)
    levels = np.unique(np.quantile(y, np.linspace(0, 1, 25)))
    norm = BoundaryNorm(levels, 256) if len(levels) > 2 else None
    colours = "viridis" if twin.maximize else "viridis_r"
    mesh = axes.pcolormesh(across, up, y, cmap=colours, norm=norm, rasterized=True)
    axes.figure.colorbar(mesh, format="{x:.3g}", label=axis_label(twin.objective)).minorticks_off()
    axes.plot(*twin.optimum.x[list(pair)], "*", color=ORANGE, mec="white", ms=14, clip_on=False)
    for which, at in zip("xy", pair, strict=True):
        _name_axis(twin, axes, which, at)


def _line(twin: Twin, at: int, axes: Any) -> None:
    points = np.tile(twin.optimum.x, (1000, 1))
    points[:, at] = _along(twin, at, 1000)
    axes.plot(points[:, at], twin(points), color=BLUE, lw=1)
    axes.plot(twin.optimum.x[at], twin.optimum.y, "*", color=ORANGE, mec="white", ms=14)
    axes.set_ylabel(axis_label(twin.objective))
    _name_axis(twin, axes, "x", at)


def _steps(trace: Trace, part: str, axes: Any) -> None:
    values = getattr(trace, part)
    axes.plot(values, color=GREY, lw=0.6, alpha=0.6)
    for at, colour in zip(np.abs(trace.error[0]).argsort()[::-1], _MARKED, strict=False):
        axes.plot(values[:, at], color=colour, lw=1.5, label=trace.names[at])
    if part != "error":  # One step can be a thousand times the usual.
        axes.set_yscale("symlog", linthresh=0.1 if part == "signal" else 1)
        axes.yaxis.set_major_formatter("{x:g}")
    axes.set(xlabel="step", ylabel=part)
    axes.figure.legend(loc="outside lower center", fontsize=8)
