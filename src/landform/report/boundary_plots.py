"""Pictures of a boundary map, with the runs on them."""

from collections.abc import Callable
from functools import partial
from itertools import combinations
from typing import Any, NamedTuple

import numpy as np
from matplotlib.colors import LinearSegmentedColormap, to_rgba
from matplotlib.lines import Line2D
from matplotlib.patches import Rectangle

from landform.arrays import Flags, Floats
from landform.boundary import BoundaryMap, Rule
from landform.report.boundary import title
from landform.report.drawing import BLUE, ORANGE, axis_label, image, log_axis

_MOST_INPUTS = 3  # Tuned.
_MOST_SLICES = 4  # Tuned.
_GRID = 161  # Tuned.
_COARSE_GRID = 25  # Tuned.
_CASES_PER_CELL = 128  # Tuned.
_MOST_DOTS = 2_000  # Tuned.
_NEAR = 0.15  # Tuned.
_MOST_STEPS = 40  # An integer with more levels is drawn as a real number is.
_DARK = "#5c2400"
_INK = "#1d2730"
_LINES = ((ORANGE, "-"), ("#6a3d9a", "--"), ("#1b7837", "-."), (_INK, (0, (5, 1, 1, 1, 1, 1))))


class Pictures(NamedTuple):
    title: str
    through: Any  # In the user's units.
    images: list[tuple[str, str]]  # A description and an image each.


def overall(found: BoundaryMap) -> Pictures | None:
    """For each pair of the inputs that decide most, the share that fails over all the others."""
    if len(found.cube.space.free) <= 2 or not found.rules:
        return None
    pairs = _pairs(found, found.rules[0])
    return Pictures("", None, _images(found, pairs, "The failing share", partial(_shares, found)))


def slices(found: BoundaryMap) -> list[Pictures]:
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
        images = _images(found, pairs, f"{label} the map", partial(_slice, found, codes))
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
) -> list[tuple[str, str]]:
    return [
        (
            f"{what} and the runs, over {' and '.join(found.inputs[at] for at in pair)}",
            image(partial(draw, pair), (3.7, 3.4) if len(pairs) > 1 else (5, 4)),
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
    filled = axes.contourf(*grid.ticks, shares, levels, cmap=colours)
    bar = axes.figure.colorbar(
        filled, location="top", format="{x:.0%}", ticks=levels[::5], aspect=25
    )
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
    corner, far = np.array(list(ends.values())).T
    axes.add_patch(Rectangle(corner, *(far - corner), fill=False, ls="--", ec=_INK, zorder=4))
    _runs(found, pair, grid.ticks, None, axes)


def _slice(found: BoundaryMap, through: Floats, pair: list[int], axes: Any) -> None:
    cube, grid = found.cube, _grid(found, through, pair, _GRID)
    unit, allowed = cube.inward(grid.codes), grid.shaped(cube.space.allows(grid.codes))
    values = grid.shaped(found.field(unit))
    if len(pair) == 1:
        band = {"color": ORANGE, "alpha": 0.2, "lw": 0, "transform": axes.get_xaxis_transform()}
        axes.fill_between(grid.ticks[0], 0, 1, (values[0] <= 0) & allowed[0], **band)
    else:
        if values.min() <= 0:
            axes.contourf(*grid.ticks, values, [values.min() - 1, 0], colors=[ORANGE], alpha=0.2)
        _outlines(found, grid, unit, axes)
        _ellipse(found, grid, unit - cube.inward(through), cube.inward(through), axes)
        if not allowed.all():
            axes.contourf(
                *grid.ticks, allowed, [-1, 0.5], colors=["white"], hatches=["//"], zorder=2
            )
        if len(cube.space.free) > 2 and found.regions:
            axes.plot(*through[pair], "*", color=_INK, mec="white", ms=14, clip_on=False, zorder=5)
    _runs(found, pair, grid.ticks, through, axes)


def _outlines(found: BoundaryMap, grid: _Grid, unit: Floats, axes: Any) -> None:
    """The edge of each way to fail."""
    crashes = found.crash_zone(unit) if found.crash_zone else np.ones(len(unit))
    edges = {
        str(side): np.where(crashes > 0, field(unit), np.nan)
        for side, field in zip(found.limits.sides, found.fields, strict=True)
    }
    handles = []
    for rank, cause in enumerate(found.causes):
        values, (colour, dashes) = edges.get(cause.name, crashes), _LINES[rank % len(_LINES)]
        if (values <= 0).any() and (values > 0).any():
            axes.contour(
                *grid.ticks, grid.shaped(values), [0], colors=[colour], linestyles=[dashes]
            )
            handles.append(Line2D([], [], color=colour, ls=dashes, label=axis_label(title(cause))))
    if handles and len(found.causes) > 1:
        axes.figure.legend(handles=handles, loc="outside upper center", ncols=2, fontsize=8)


def _ellipse(found: BoundaryMap, grid: _Grid, steps: Floats, through: Floats, axes: Any) -> None:
    """Where the slice cuts the ellipsoid: about the region's centre, or for jumps about a run."""
    cube = found.cube
    if not found.pairs or not found.regions:
        return
    if not found.mesh:
        steps = steps + through - cube.from_user(found.regions[0].centre)
    semi_axes = (found.axes[cube.free] / cube.lengths[:, None])[cube.numeric]
    radii = np.linalg.norm(steps[:, cube.numeric] @ np.linalg.pinv(semi_axes).T, axis=1)
    if radii.min() < 1 < radii.max():
        axes.contour(
            *grid.ticks, grid.shaped(radii), [1], colors=[_INK], linestyles=":", linewidths=1
        )


def _runs(
    found: BoundaryMap, pair: list[int], ticks: list[Floats], through: Floats | None, axes: Any
) -> None:
    """The runs, and the axes' scales and labels."""
    cube, runs = found.cube, found.observations
    rows = np.arange(0, len(runs), len(runs) // _MOST_DOTS + 1)
    dots = found.codes[rows][:, pair].T
    # Runs at one level would hide each other.
    spread = np.random.default_rng(0).uniform(-0.3, 0.3, dots.shape)
    dots = dots + spread * np.isin(pair, cube.space.whole)[:, None]
    if len(pair) == 2:
        axes.set(ylim=ticks[1][[0, -1]], ylabel=axis_label(found.inputs[pair[1]]))
    else:
        answers = found.y[:, 0]
        dots = np.array([dots[0], np.nan_to_num(answers[rows], nan=np.nanmin(answers))])
        axes.set(ylabel=axis_label(found.limits.outputs[0]))
        if found.limits.verdicts:
            axes.set_yticks([0, 1], ["false", "true"])
    axes.set(xlim=ticks[0][[0, -1]], xlabel=axis_label(found.inputs[pair[0]]))
    axes.locator_params(axis="x", nbins=5)

    opacity = np.full(len(rows), 0.8)
    if through is not None:
        # The other inputs differ from run to run, so a run fades with its distance from the slice.
        others = ~np.isin(cube.free, pair)
        away = (runs.x[rows] - cube.inward(through))[:, others] @ found.field.metric[others]
        distances = np.linalg.norm(away, axis=1)
        opacity = np.where(distances <= np.quantile(distances, _NEAR), 1.0, 0.25)
    silent, size = np.isnan(found.y[rows, 0]), float(np.clip(3000 / len(rows), 6, 22))
    for kind, colour, marker in [
        (runs.y[rows] > 0, BLUE, "o"),
        ((runs.y[rows] <= 0) & ~silent, _DARK, "^"),
        (silent, _INK, "X"),
    ]:
        if kind.any():
            colours = [to_rgba(colour, alpha) for alpha in opacity[kind]]
            style = {"marker": marker, "lw": 0, "clip_on": False, "zorder": 3, "rasterized": True}
            axes.scatter(*dots[:, kind], size, colours, **style)
    for which, column in zip("xy", pair, strict=False):
        if column in cube.space.logs:
            log_axis(axes, which)
        elif column in cube.space.choices:
            labels = [axis_label(str(label)) for label in cube.space.choices[column].labels]
            getattr(axes, f"set_{which}ticks")(range(len(labels)), labels)
        elif column in cube.space.whole:
            axes.locator_params(axis=which, integer=True)
