"""Pictures of a boundary map, with the runs on them."""

from collections.abc import Callable
from functools import partial
from itertools import combinations
from typing import Any, NamedTuple

import numpy as np
from matplotlib.colors import LinearSegmentedColormap, to_rgba
from matplotlib.lines import Line2D
from matplotlib.patches import Patch, Rectangle

from landform.arrays import Flags, Floats
from landform.boundary import BoundaryMap, Rule
from landform.labels import short_labels
from landform.report.boundary import title
from landform.report.drawing import (
    BLUE,
    INK,
    ORANGE,
    Picture,
    axis_label,
    legend,
    line_style,
    log_axis,
    name_levels,
)
from landform.report.ellipsoid import Ellipsoid, ellipsoid_of

_MOST_INPUTS = 3  # Tuned.
_MOST_SLICES = 4  # Tuned.
_GRID = 121  # Tuned.
_COARSE_GRID = 25  # Tuned.
_CASES_PER_CELL = 64  # Tuned.
_MOST_DOTS = 2_000  # Tuned.
_NEAR = 0.15  # Tuned.
_MOST_STEPS = 40  # An integer with more levels is drawn as a real number is.
_LONGEST_CAUSE = 44  # Tuned. In characters.
_SHADE: dict[str, Any] = {"color": ORANGE, "alpha": 0.25, "lw": 0}


class Pictures(NamedTuple):
    title: str
    through: Any  # In the user's units.
    images: list[Picture]


def main(found: BoundaryMap) -> Picture:
    return (overall(found) or slices(found, ellipsoid_of(found))[0].images)[0]


def overall(found: BoundaryMap) -> list[Picture]:
    """For each pair of the inputs that decide most, the share that fails over all the others."""
    if len(found.cube.space.free) <= 2 or not found.rules:
        return []
    pairs = _pairs(found, found.rules[0])
    return _images(found, pairs, "The share of cases that fail", partial(_shares, found))


def slices(found: BoundaryMap, ellipsoid: Ellipsoid | None) -> list[Pictures]:
    """Through a run that fails, in each way or else in each region, along what decides that."""
    space, places = found.cube.space, list[tuple[str, Any, Rule | None]]()
    if len(found.causes) > 1:
        for cause in filter(lambda each: each.example, found.causes):
            assert cause.example
            places.append((f"{title(cause)}, through", cause.example.failing, cause.rules[0]))
    else:
        for number, region in enumerate(found.regions, 1):
            label = f"Region {number}, through" if len(found.regions) > 1 else "Through"
            through = region.example.failing if region.example else region.inside
            places.append((label, through, region.rule))
    places += _further_rules(found, [rule for _, _, rule in places if rule])
    places = places or [("Through", found.cube.to_user(np.full(found.cube.d, 0.5)), None)]
    pictures: dict[bytes, Pictures] = {}  # Two limits may be broken by the same run.
    for label, through, rule in places[: _MOST_SLICES if len(space.free) > 2 else 1]:
        codes = space.rows("x", through)
        if codes.tobytes() in pictures:
            continue
        pairs = _telling(found, codes, _pairs(found, rule))
        what = f"Slice {len(pictures) + 1} of the map, with where it fails"
        images = _images(found, pairs, what, partial(_slice, found, ellipsoid, codes))
        pictures[codes.tobytes()] = Pictures(label, through, images)
    return list(pictures.values())


def _further_rules(found: BoundaryMap, shown: list[Rule]) -> list[tuple[str, Any, Rule | None]]:
    """A run that fails within each rule whose inputs the other slices would not show."""
    places, runs = list[tuple[str, Any, Rule | None]](), found.observations
    drawn = {at for rule in shown for pair in _pairs(found, rule) for at in pair}
    for rule in found.rules:
        own = {at for pair in _pairs(found, rule) for at in pair}
        rows = np.flatnonzero(rule.contains(found.x) & (runs.y <= 0))
        if len(rows) and len(own - drawn) > 1:
            row = rows[np.linalg.norm(runs.x[rows] - runs.x[rows].mean(axis=0), axis=1).argmin()]
            places.append((f"With {rule.where}, through", found.x[row], rule))
            drawn |= own
    return places


def _images(
    found: BoundaryMap, pairs: list[list[int]], what: str, draw: Callable[[list[int], Any], None]
) -> list[Picture]:
    return [
        Picture(
            partial(draw, pair),
            f"{what}, and the runs, over {' and '.join(found.inputs[at] for at in pair)}",
            (3.9, 3.1) if len(pairs) > 1 else (4.8, 3.8),
        )
        for pair in pairs
    ]


def _pairs(found: BoundaryMap, rule: Rule | None) -> list[list[int]]:
    """Of the inputs that a rule names, and then of those that decide most."""
    total, named = found.sensitivity.total, [each.input for each in rule.conditions] if rule else []
    ranked = sorted(
        found.cube.space.free,
        key=lambda at: (
            [*named, found.inputs[at]].index(found.inputs[at]),
            -total.get(found.inputs[at], 0),
        ),
    )
    return [sorted(pair) for pair in combinations(ranked[:_MOST_INPUTS], 2)] or [ranked]


def _telling(found: BoundaryMap, through: Floats, pairs: list[list[int]]) -> list[list[int]]:
    """The pairs whose slice has some of the boundary in it; failing any, the first."""
    grids = (_grid(found, through, pair, _GRID // 2) for pair in pairs)
    fails = [found.field(found.cube.inward(grid.codes)) <= 0 for grid in grids]
    crossed = [pair for pair, each in zip(pairs, fails, strict=True) if 0 < each.mean() < 1]
    return crossed or pairs[:1]


class _Grid(NamedTuple):
    ticks: list[Floats]
    codes: Floats

    def shaped(self, values: Floats | Flags) -> Any:
        return values.reshape(-1, len(self.ticks[0]))


def _grid(found: BoundaryMap, through: Floats, pair: list[int], size: int) -> _Grid:
    """Each level of an integer or a choice fills a band."""
    space = found.cube.space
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
    return _Grid(ticks, codes)


def _shares(found: BoundaryMap, pair: list[int], axes: Any) -> None:
    cube = found.cube
    cases = cube.outward(cube.design(13)[:_CASES_PER_CELL])
    grid = _grid(found, cases[0], pair, _COARSE_GRID)
    codes = np.repeat(cases[:, None], len(grid.codes), axis=1)
    codes[:, :, pair] = grid.codes[:, pair]
    codes = codes.reshape(-1, len(cube.space))
    allowed = cube.space.allows(codes).reshape(len(cases), -1)
    fails = allowed & (found.field(cube.inward(codes)) <= 0).reshape(allowed.shape)
    shares = grid.shaped(fails.sum(axis=0) / np.maximum(allowed.sum(axis=0), 1))
    colours = LinearSegmentedColormap.from_list("", ["white", "#fbd9b9", "#f08a3c"])
    levels = np.linspace(0, max(np.ceil(10 * shares.max()) / 10, 0.05), 11)
    filled = axes.contourf(*grid.ticks, shares, levels, cmap=colours, zorder=-2)
    axes.set_rasterization_zorder(-1)
    bar = axes.figure.colorbar(filled, ax=axes, format="{x:.0%}", ticks=levels[::5], aspect=25)
    bar.set_label("Cases that fail")
    ends = {at: ticks[[0, -1]] for at, ticks in zip(pair, grid.ticks, strict=True)}
    for name, low, high, options in found.rules[0].conditions:
        if (at := found.inputs.index(name)) in pair and options is None:
            half = 0.5 * (at in cube.space.whole)
            ends[at][0] = ends[at][0] if low is None else low - half
            ends[at][1] = ends[at][1] if high is None else high + half
        elif at in pair and options:
            levels_in = np.array(list(map(cube.space.choices[at].level, options)), float)
            if np.ptp(levels_in) < len(levels_in):  # Scattered options have no one frame.
                ends[at][:] = levels_in.min() - 0.5, levels_in.max() + 0.5
    keys = _runs(found, pair, grid.ticks, None, axes)
    corner, far = framed = np.array(list(ends.values())).T
    if (framed != np.array([ticks[[0, -1]] for ticks in grid.ticks]).T).any():
        frame: dict[str, Any] = {
            "fill": False,
            "ls": "--",
            "ec": INK,
            "zorder": 4,
            "label": "first rule",
        }
        keys.append(axes.add_patch(Rectangle(corner, *(far - corner), **frame)))
    legend(axes, keys)


def _slice(
    found: BoundaryMap, ellipsoid: Ellipsoid | None, through: Floats, pair: list[int], axes: Any
) -> None:
    cube, grid = found.cube, _grid(found, through, pair, _GRID)
    unit, allowed = cube.inward(grid.codes), grid.shaped(cube.space.allows(grid.codes))
    values = grid.shaped(found.field(unit))
    keys: list[Any] = [Patch(label="fails", **_SHADE)] if values.min() <= 0 else []
    if len(pair) == 1:
        fails, upright = (values[0] <= 0) & allowed[0], axes.get_xaxis_transform()
        axes.fill_between(grid.ticks[0], 0, 1, fails, transform=upright, **_SHADE)
    else:
        if values.min() <= 0:
            levels = [values.min() - 1, 0]
            axes.contourf(*grid.ticks, values, levels, colors=[ORANGE], alpha=_SHADE["alpha"])
        keys += _outlines(found, grid, unit, axes)
        if ellipsoid and ellipsoid.is_shown:
            radii = grid.shaped(ellipsoid.radii(unit, cube.inward(through)))
            if radii.min() < 1 < radii.max():
                axes.contour(*grid.ticks, radii, [1], colors=[INK], linestyles=":", linewidths=1.2)
                keys.append(Line2D([], [], color=INK, ls=":", label="ellipsoid"))
        if not allowed.all():
            axes.contourf(
                *grid.ticks, allowed, [-1, 0.5], colors=["white"], hatches=["//"], zorder=2
            )
        if len(cube.space.free) > 2 and found.regions:
            axes.plot(*through[pair], "*", color=INK, mec="white", ms=16, clip_on=False, zorder=5)
    legend(axes, [*_runs(found, pair, grid.ticks, through, axes), *keys])


def _outlines(found: BoundaryMap, grid: _Grid, unit: Floats, axes: Any) -> list[Line2D]:
    """The edge of each way to fail. Returns their keys, if there are several ways."""
    crashes = found.crash_zone(unit) if found.crash_zone else np.ones(len(unit))
    edges = {
        str(side): np.where(crashes > 0, field(unit), np.nan)
        for side, field in zip(found.limits.sides, found.fields, strict=True)
    }
    keys, names = [], short_labels(map(title, found.causes), _LONGEST_CAUSE)
    for rank, cause in enumerate(found.causes):
        values, look = edges.get(cause.name, crashes), line_style(rank)
        if (values <= 0).any() and (values > 0).any():
            lines = {"colors": [look["color"]], "linestyles": [look["linestyle"]]}
            axes.contour(*grid.ticks, grid.shaped(values), [0], **lines)
            keys.append(Line2D([], [], label=names[rank], **look))
    return keys if len(found.causes) > 1 else []


def _runs(
    found: BoundaryMap, pair: list[int], ticks: list[Floats], through: Floats | None, axes: Any
) -> list[Line2D]:
    """The runs, and the axes' scales and labels. Returns a key for each kind of run."""
    cube, runs = found.cube, found.observations
    rows = np.arange(0, len(runs), len(runs) // _MOST_DOTS + 1)
    dots = found.codes[rows][:, pair].T
    # Runs at one level would hide each other.
    spread = np.random.default_rng(0).uniform(-0.3, 0.3, dots.shape)
    dots = dots + spread * np.isin(pair, cube.space.whole)[:, None]
    if len(pair) == 2:
        axes.set(ylim=ticks[1][[0, -1]], ylabel=axis_label(found.inputs[pair[1]], found.inputs))
    else:
        answers = found.y[:, 0]
        dots = np.array([dots[0], np.nan_to_num(answers[rows], nan=np.nanmin(answers))])
        axes.set(ylabel=axis_label(found.limits.outputs[0], found.inputs))
        if found.limits.verdicts:
            axes.set_yticks([0, 1], ["false", "true"])
    axes.set(xlim=ticks[0][[0, -1]], xlabel=axis_label(found.inputs[pair[0]], found.inputs))

    opacity = np.ones(len(rows))
    if through is not None:
        # The other inputs differ from run to run, so a run fades with its distance from the slice.
        others = ~np.isin(cube.free, pair)
        away = (runs.x[rows] - cube.inward(through))[:, others] @ found.field.metric[others]
        distances = np.linalg.norm(away, axis=1)
        opacity = np.where(distances <= np.quantile(distances, _NEAR), 1.0, 0.6)
    silent, size = np.isnan(found.y[rows, 0]), float(np.clip(3000 / len(rows), 8, 26))
    keys = []
    for kind, colour, marker, name in [
        (runs.y[rows] > 0, BLUE, "o", "passing run"),
        ((runs.y[rows] <= 0) & ~silent, INK, "^", "failing run"),
        (silent, INK, "x", "no answer"),
    ]:
        if kind.any():
            # Rings differ from triangles at a glance, even when small and without colour.
            fill = "none" if marker == "o" else colour
            colours = [to_rgba(colour, alpha) for alpha in opacity[kind]]
            paint = {"fc": "none", "ec": colours} if marker == "o" else {"c": colours}
            look = {"marker": marker, "lw": 0 if marker == "^" else 1, "clip_on": False}
            axes.scatter(*dots[:, kind], size, zorder=3, rasterized=True, **look, **paint)
            keys.append(Line2D([], [], ls="", marker=marker, color=colour, mfc=fill, label=name))
    for which, column in zip("xy", pair, strict=False):
        if column in cube.space.logs:
            log_axis(axes, which)
        elif column in cube.space.choices:
            options = cube.space.choices[column].labels
            name_levels(axes, which, range(len(options)), options)
        elif column in cube.space.whole:
            axes.locator_params(axis=which, integer=True)
    return keys
