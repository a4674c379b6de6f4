"""Slices of a twin, its training, and how optimizers did on it."""

from functools import partial
from itertools import combinations
from typing import Any

import numpy as np
from matplotlib.colors import BoundaryNorm

from landform.arrays import Floats
from landform.digits import figures
from landform.report.drawing import (
    BLUE,
    BLUES,
    GREY,
    ORANGE,
    SMALL,
    Picture,
    axis_label,
    legend,
    line_style,
    log_axis,
    name_levels,
    name_rows,
    rows_size,
    symlog_axis,
)
from landform.twin.function import Twin
from landform.twin.optimizers import OptimizerRanking
from landform.twin.records import Trace

_MOST_INPUTS = 4  # Tuned. Up to so many, every pair is drawn; of more, those of the first three.
_GRID = 120  # Tuned.
_CASES = 64  # Tuned. The points from which each input is moved, to rank them.
_MARKED = 3  # Tuned.
_STAR = {"marker": "*", "color": ORANGE, "mec": "white", "ms": 15, "clip_on": False}


def slices(twin: Twin) -> list[Picture]:
    """Through its best point, along the inputs that move it most."""
    ranked, names = _ranked(twin), twin.inputs
    shown = ranked if len(ranked) <= _MOST_INPUTS else ranked[:3]
    pictures = [
        Picture(
            partial(_map, twin, pair),
            f"The twin's {twin.objective} over {names[pair[0]]} and {names[pair[1]]}",
            (4.0, 2.9),
        )
        for pair in combinations(shown, 2)
    ]
    for at in ranked if len(ranked) < 3 else ():
        text = f"The twin's {twin.objective} along {names[at]}"
        pictures.append(Picture(partial(_line, twin, at), text, SMALL))
    return pictures


def main(twin: Twin) -> Picture:
    return slices(twin)[0]


def _ranked(twin: Twin) -> list[int]:
    """By how far the twin moves when one input is drawn again."""
    box = twin.surface.box
    points, others = box.from_unit(np.random.default_rng(0).random((2, _CASES, len(box))))
    y = twin(points)

    def movement(at: int) -> float:
        return float(np.abs(twin(np.where(np.arange(len(box)) == at, others, points)) - y).mean())

    return sorted(box.free, key=movement, reverse=True)


def _along(twin: Twin, at: int, count: int) -> tuple[Floats, Floats]:
    """Values of an input, and where they lie on its axis: a choice's options are spaced evenly."""
    if places := twin.surface.inputs.places.get(twin.inputs[at]):
        return np.array([*places.values()]), np.arange(len(places), dtype=float)
    values = twin.surface.box.part([at]).from_unit(np.linspace(0, 1, count)[:, None])[:, 0]
    return values, values


def _best(twin: Twin, at: int) -> float:
    if places := twin.surface.inputs.places.get(twin.inputs[at]):
        return [*places].index(twin.best[twin.inputs[at]])
    return float(twin.optimum.x[at])


def _name_axis(twin: Twin, axes: Any, which: str, at: int) -> None:
    axes.set(**{f"{which}label": axis_label(twin.inputs[at], twin.inputs)})
    if at in twin.surface.box.logs:
        log_axis(axes, which)
    if places := twin.surface.inputs.places.get(twin.inputs[at]):
        name_levels(axes, which, range(len(places)), places)


def _map(twin: Twin, pair: tuple[int, int], axes: Any) -> None:
    """Colours are spread evenly by rank, so that a long tail does not hide the valleys."""
    values, places = zip(*(_along(twin, at, _GRID) for at in pair), strict=True)
    across, up = np.meshgrid(*values)
    points = np.tile(twin.optimum.x, (across.size, 1))
    points[:, pair] = np.c_[across.ravel(), up.ravel()]
    y = twin(points).reshape(across.shape)
    levels = np.unique(np.quantile(y, np.linspace(0, 1, 25)))
    norm = BoundaryNorm(levels, 256) if len(levels) > 2 else None
    colours = BLUES if twin.maximize else BLUES.reversed()
    mesh = axes.pcolormesh(*places, y, cmap=colours, norm=norm, rasterized=True)
    bar = axes.figure.colorbar(mesh, ax=axes, label=axis_label(twin.objective, twin.inputs))
    ticks = levels[:: max(len(levels) // 4, 1)].tolist()
    bar.set_ticks(ticks, labels=figures(ticks, 3))
    bar.minorticks_off()
    axes.plot(*(_best(twin, at) for at in pair), **_STAR)
    for which, at in zip("xy", pair, strict=True):
        _name_axis(twin, axes, which, at)


def _line(twin: Twin, at: int, axes: Any) -> None:
    values, places = _along(twin, at, 1000)
    points = np.tile(twin.optimum.x, (len(values), 1))
    points[:, at] = values
    axes.plot(places, twin(points), "-" if places is values else "o", color=BLUE, lw=1)
    axes.plot(_best(twin, at), twin.optimum.y, **_STAR)
    axes.set_ylabel(axis_label(twin.objective, twin.inputs))
    _name_axis(twin, axes, "x", at)


def training(trace: Trace) -> list[Picture]:
    return [
        Picture(partial(_steps, trace, part), f"Each feature's {part} at each step", SMALL)
        for part in ("error", "sensitivity", "signal")
        if len(trace)
    ]


def _steps(trace: Trace, part: str, axes: Any) -> None:
    values = getattr(trace, part)
    axes.plot(values, color=GREY, lw=0.6, alpha=0.6, rasterized=True)
    for rank, at in enumerate(np.abs(trace.error[0]).argsort()[::-1][:_MARKED]):
        axes.plot(values[:, at], lw=1.8, label=trace.names[at], **line_style(rank))
    if part != "error":  # One step can be a thousand times the usual.
        symlog_axis(axes, "y", 0.1 if part == "signal" else 1)
    axes.set(xlabel="Step", ylabel=part.capitalize())
    legend(axes)


def of_optimizers(found: OptimizerRanking) -> Picture:
    text = f"The loss of each optimizer, the best first: {', '.join(found.ranking)}"
    return Picture(partial(_losses, found), text, rows_size(len(found.ranking)))


def _losses(found: OptimizerRanking, axes: Any) -> None:
    rows = range(len(found.ranking))
    axes.hlines(rows, *np.array([*found.interval.values()]).T, color=BLUE)
    axes.plot([*found.loss.values()], rows, "o", color=BLUE)
    name_rows(axes, found.ranking)
    axes.set_xlabel("Loss, with 95% interval (lower is better)")
