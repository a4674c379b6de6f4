"""Slices through a boundary map, with the runs on them."""

from functools import partial
from itertools import combinations
from typing import Any, NamedTuple

import numpy as np
from matplotlib.colors import to_rgba

from landform.boundary import BoundaryMap
from landform.boundary.field import Field
from landform.report.drawing import BLUE, GREY, ORANGE, axis_label, image, log_axis
from landform.runs import Floats

_MOST_INPUTS, _MOST_FURTHER_REGIONS = 4, 3
_GRID, _MOST_DOTS = 161, 2_000
_NEAR = 0.15


class Slices(NamedTuple):
    through: Floats  # In the user's units.
    images: list[tuple[str, str]]  # A title and an image each.


def draw(found: BoundaryMap) -> list[Slices]:
    """Through the largest region, each pair of the inputs that the boundary depends on most; and
    the first pair through further regions."""
    cube, normals = found.cube, found.halfspaces.unit_normals
    ranked = np.argsort(-np.square(normals).sum(axis=0), kind="stable")[:_MOST_INPUTS]
    pairs = [sorted(pair) for pair in combinations(ranked.tolist(), 2)] or [[0]]
    names = [found.inputs[at] for at in cube.free]
    return [
        Slices(
            cube.outward(point),
            [
                (
                    " and ".join(names[at] for at in pair),
                    image(
                        partial(_slice, found, point, pair), (3.7, 3.2) if cube.d > 2 else (5, 4)
                    ),
                )
                for pair in _telling(found.field, point, pairs)[: 3 if index else None]
            ],
        )
        for index, point in enumerate(_centres(found)[: 1 + _MOST_FURTHER_REGIONS * (cube.d > 2)])
    ]


def _telling(field: Field, through: Floats, pairs: list[list[int]]) -> list[list[int]]:
    """The pairs whose slice has some of the boundary in it; failing any, the first."""
    steps = np.linspace(0, 1, _GRID // 2)
    crossed = [pair for pair in pairs if np.ptp(np.sign(_values(field, through, pair, steps)))]
    return crossed or pairs[:1]


def _centres(found: BoundaryMap) -> list[Floats]:
    """A point well inside each region; or where most of the box fails, one on the boundary."""
    if found.volume > 0.5 and len(points := found.halfspaces.unit_points):
        return [points[np.linalg.norm(points - points.mean(axis=0), axis=1).argmin()]]
    inner = [r.centre if found.contains(r.centre) else r.inside for r in found.regions]
    return list(map(found.cube.inward, inner)) or [np.full(found.cube.d, 0.5)]


def _values(field: Field, through: Floats, pair: list[int], steps: Floats) -> Floats:
    grid = np.tile(through, (len(steps) ** len(pair), 1))
    grid[:, pair] = np.stack(np.meshgrid(*[steps] * len(pair)), axis=-1).reshape(-1, len(pair))
    return field(grid).reshape(-1, len(steps))


def _slice(found: BoundaryMap, through: Floats, pair: list[int], axes: Any) -> None:
    cube, runs, steps = found.cube, found.observations, np.linspace(0, 1, _GRID)
    columns, values = cube.free[pair], _values(found.field, through, pair, steps)
    ticks = cube.outward(np.outer(steps, np.ones(cube.d)))[:, columns].T
    rows = np.arange(0, len(runs), len(runs) // _MOST_DOTS + 1)
    dots = found.x[rows][:, columns].T
    if len(pair) == 2:
        if values.min() <= 0:
            axes.contourf(*ticks, values, [values.min() - 1, 0], colors=[ORANGE], alpha=0.2)
        if values.min() < 0 < values.max():
            axes.contour(*ticks, values, [0], colors=[ORANGE], linewidths=1.5)
        axes.set(ylim=ticks[1, [0, -1]], ylabel=axis_label(found.inputs[columns[1]]))
    else:
        dots = np.array([dots[0], np.nan_to_num(found.answers[rows], nan=np.nanmin(found.answers))])
        band = {"color": ORANGE, "alpha": 0.2, "lw": 0, "transform": axes.get_xaxis_transform()}
        axes.fill_between(ticks[0], 0, 1, values[0] <= 0, **band)
        axes.set(ylabel=axis_label(found.rule.output))
        if found.rule.verdicts:
            axes.set_yticks([0, 1], ["false", "true"])
    axes.set(xlim=ticks[0, [0, -1]], xlabel=axis_label(found.inputs[columns[0]]))
    axes.locator_params(axis="x", nbins=5)

    # The other inputs differ from run to run, so a run fades with its distance from the slice.
    away = np.delete(runs.x[rows] - through, pair, axis=1) @ np.delete(found.field.metric, pair, 0)
    distances = np.linalg.norm(away, axis=1)
    opacity = np.where(distances <= np.quantile(distances, _NEAR), 1.0, 0.22)
    margins, size = runs.y[rows], float(np.clip(3000 / len(rows), 6, 22))
    for kind, colour, marker in [
        (margins > 0, BLUE, "o"),
        (margins <= 0, ORANGE, "^"),
        (np.isnan(margins), GREY, "X"),
    ]:
        if kind.any():
            colours = [to_rgba(colour, alpha) for alpha in opacity[kind]]
            axes.scatter(
                *dots[:, kind], size, colours, marker=marker, lw=0, clip_on=False, rasterized=True
            )
    for which, column in zip("xy", columns, strict=False):
        if column in cube.box.logs:
            log_axis(axes, which)
