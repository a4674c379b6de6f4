"""Slices through a boundary map, with the runs on them."""

from functools import partial
from itertools import combinations
from typing import Any, NamedTuple

import numpy as np
from matplotlib.colors import to_rgba

from landform.arrays import Flags, Floats
from landform.boundary import BoundaryMap
from landform.report.drawing import BLUE, GREY, ORANGE, axis_label, image, log_axis

_MOST_INPUTS = 4  # Tuned.
_MOST_FURTHER_REGIONS = 3  # Tuned.
_GRID = 161  # Tuned.
_MOST_DOTS = 2_000  # Tuned.
_NEAR = 0.15  # Tuned.
_MOST_STEPS = 40  # An integer with more levels is drawn as a real number is.


class Slices(NamedTuple):
    through: Any  # In the user's units.
    images: list[tuple[str, str]]  # A title and an image each.


def draw(found: BoundaryMap) -> list[Slices]:
    """Through the largest region, each pair of the inputs that the boundary depends on most; and
    the first pair through further regions."""
    cube, normals = found.cube, found.halfspaces.unit_normals
    weights = np.bincount(cube.free, np.square(normals).sum(axis=0), len(cube.space))
    ranked = sorted(cube.space.free, key=lambda at: -weights[at])[:_MOST_INPUTS]
    pairs = [sorted(pair) for pair in combinations(ranked, 2)] or [ranked]
    has_more = len(cube.space.free) > 2
    return [
        Slices(
            cube.space.decode(point),
            [
                (
                    " and ".join(found.inputs[at] for at in pair),
                    image(partial(_slice, found, point, pair), (3.7, 3.2) if has_more else (5, 4)),
                )
                for pair in _telling(found, point, pairs)[: 3 if index else None]
            ],
        )
        for index, point in enumerate(
            _centres(found)[: 1 + _MOST_FURTHER_REGIONS if has_more else 1]
        )
    ]


def _telling(found: BoundaryMap, through: Floats, pairs: list[list[int]]) -> list[list[int]]:
    """The pairs whose slice has some of the boundary in it; failing any, the first."""
    grids = [_grid(found, through, pair, _GRID // 2) for pair in pairs]
    crossed = [
        pair for pair, grid in zip(pairs, grids, strict=True) if np.ptp(np.sign(grid.values))
    ]
    return crossed or pairs[:1]


def _centres(found: BoundaryMap) -> list[Floats]:
    """Codes well inside each region; or where most of the space fails, on the boundary."""
    cube, space = found.cube, found.cube.space
    if found.volume > 0.5 and len(points := found.halfspaces.unit_points):
        return [cube.outward(points[np.linalg.norm(points - points.mean(axis=0), axis=1).argmin()])]
    centres = [space.rows("x", region.centre) for region in found.regions]
    inner = [
        centre
        if found.contains(r.centre) and space.allows(centre[None])[0]
        else space.rows("x", r.inside)
        for centre, r in zip(centres, found.regions, strict=True)
    ]
    return inner or [cube.outward(np.full(cube.d, 0.5))]


class _Grid(NamedTuple):
    ticks: list[Floats]
    values: Floats
    allowed: Flags


def _grid(found: BoundaryMap, through: Floats, pair: list[int], size: int) -> _Grid:
    """Each level of an integer or a choice fills a band."""
    cube, space = found.cube, found.cube.space
    box, ticks = space.ranges(found.codes), []
    for at in pair:
        if at in space.whole and space.high[at] - space.low[at] < _MOST_STEPS:
            levels = np.arange(space.low[at], space.high[at] + 1)
            ticks.append((levels[:, None] + [-0.499, 0.499]).ravel())
        else:
            ticks.append(box.part([at]).from_unit(np.linspace(0, 1, size)[:, None])[:, 0])
    mesh = np.stack(np.meshgrid(*ticks), axis=-1)
    codes = np.tile(through, (mesh.size // len(pair), 1))
    codes[:, pair] = mesh.reshape(-1, len(pair))
    codes[:, space.whole] = codes[:, space.whole].round()
    values, allowed = found.field(cube.inward(codes)), space.allows(codes)
    return _Grid(ticks, values.reshape(-1, len(ticks[0])), allowed.reshape(-1, len(ticks[0])))


def _slice(found: BoundaryMap, through: Floats, pair: list[int], axes: Any) -> None:
    cube, runs, (ticks, values, allowed) = (
        found.cube,
        found.observations,
        _grid(found, through, pair, _GRID),
    )
    rows = np.arange(0, len(runs), len(runs) // _MOST_DOTS + 1)
    dots = found.codes[rows][:, pair].T
    # Runs at one level would hide each other.
    spread = np.random.default_rng(0).uniform(-0.3, 0.3, dots.shape)
    dots = dots + spread * np.isin(pair, cube.space.whole)[:, None]
    if len(pair) == 2:
        if values.min() <= 0:
            axes.contourf(*ticks, values, [values.min() - 1, 0], colors=[ORANGE], alpha=0.2)
        if values.min() < 0 < values.max():
            axes.contour(*ticks, values, [0], colors=[ORANGE], linewidths=1.5)
        if not allowed.all():
            axes.contourf(*ticks, allowed, [-1, 0.5], colors=["white"], hatches=["//"], zorder=2)
        axes.set(ylim=ticks[1][[0, -1]], ylabel=axis_label(found.inputs[pair[1]]))
    else:
        dots = np.array([dots[0], np.nan_to_num(found.answers[rows], nan=np.nanmin(found.answers))])
        band = {"color": ORANGE, "alpha": 0.2, "lw": 0, "transform": axes.get_xaxis_transform()}
        axes.fill_between(ticks[0], 0, 1, (values[0] <= 0) & allowed[0], **band)
        axes.set(ylabel=axis_label(found.rule.output))
        if found.rule.verdicts:
            axes.set_yticks([0, 1], ["false", "true"])
    axes.set(xlim=ticks[0][[0, -1]], xlabel=axis_label(found.inputs[pair[0]]))
    axes.locator_params(axis="x", nbins=5)

    # The other inputs differ from run to run, so a run fades with its distance from the slice.
    others = ~np.isin(cube.free, pair)
    away = (runs.x[rows] - cube.inward(through))[:, others] @ found.field.metric[others]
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
                *dots[:, kind],
                size,
                colours,
                marker=marker,
                lw=0,
                clip_on=False,
                zorder=3,
                rasterized=True,
            )
    for which, column in zip("xy", pair, strict=False):
        if column in cube.space.logs:
            log_axis(axes, which)
        elif column in cube.space.choices:
            labels = [axis_label(str(label)) for label in cube.space.choices[column].labels]
            getattr(axes, f"set_{which}ticks")(range(len(labels)), labels)
        elif column in cube.space.whole:
            axes.locator_params(axis=which, integer=True)
