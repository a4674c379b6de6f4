"""`method="adherence"`: find a failure, rise to the boundary, and walk along it in jumps."""

from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from landform.arrays import Floats
from landform.boundary.active_learning import ActiveLearner
from landform.boundary.adherence import adherers
from landform.boundary.adherence.adherers import Geometry, Node, Walk
from landform.boundary.adherence.mesh import Mesh
from landform.boundary.observations import Observations
from landform.boundary.regions import shape_of_regions
from landform.errors import check_choice, check_number
from landform.surrogate.cube import Cube

_TOLERANCE = 1 / 8  # Tuned.
_SEARCH_EVERY = 10  # Tuned.
_SMALLEST_JUMP = 1e-5  # Tuned.
_PILOT_UNCERTAINTY = 0.1  # Tuned.
_PILOT_RUNS_PER_INPUT = 40  # Tuned.
# A mesh grows as jump^(1 − d), so more inputs need longer jumps, as a share of the region's radius.
_INPUTS = (2, 3, 4, 6)  # Tuned.
_JUMPS = (0.15, 0.28, 0.42, 0.6)  # Tuned.


@dataclass(frozen=True, kw_only=True)
class Adherence:
    """Options for `method=`; `method="adherence"` takes these defaults.

    Args:
        adherer: Swing a jump by a "constant" angle until it crosses the boundary, or by a
            "bisecting" one that is halved each time.
        explorer: A breadth-first "mesh", or a random "tree".
        scaling: Measure tangents, angles and distances in the ellipsoid's "metric"; or keep the
            unit cube's and only shorten each jump onto the ellipsoid, which is "radial".
        jump: The ellipsoid is `axes` times this. By default it is 1, or less where the region is
            too small for that, and is halved whenever the whole boundary has been walked.
        angle: The first swing in degrees; by default 15, or 60 for the bisecting adherer.
    """

    adherer: Literal["constant", "bisecting"] = "constant"
    explorer: Literal["mesh", "tree"] = "mesh"
    scaling: Literal["metric", "radial"] = "metric"
    jump: float | None = None
    angle: float | None = None

    def __post_init__(self) -> None:
        check_choice("adherer", self.adherer, ("constant", "bisecting"))
        check_choice("explorer", self.explorer, ("mesh", "tree"))
        check_choice("scaling", self.scaling, ("metric", "radial"))
        if self.jump is not None:
            check_number("jump", self.jump, "from 1e-6 to 1e6", lambda size: 1e-6 <= size <= 1e6)
        if self.angle is not None:
            check_number("angle", self.angle, "of degrees from 0.1 to 90", lambda a: 0.1 <= a <= 90)

    @property
    def radians(self) -> float:
        return float(np.radians(self.angle or (15 if self.adherer == "constant" else 60)))


class Walker:
    """Keeps as many walks under way as there are runs to fill. Spare runs search on.

    Without axes, the `pilot` runs first, until it has the rough shape of a region.
    """

    def __init__(
        self,
        options: Adherence,
        cube: Cube,
        axes: Floats | None,
        pilot: ActiveLearner,
        generator: np.random.Generator,
    ) -> None:
        self._options, self._cube, self._axes, self._pilot = options, cube, axes, pilot
        self._search, self._generator = pilot.search, generator
        self._mesh: Mesh | None = None
        self._finished: Mesh | None = None
        self._waiting: dict[int, tuple[Walk[Any], Floats]] = {}  # By the run that each waits for.
        self._ready: list[tuple[Walk[Any], Floats]] = []
        self._walked: set[int] = set()  # Runs that a walk made.
        self._tried: set[int] = set()  # Runs that this mesh has started from.
        self._reviewed = 0
        self._idle = 0  # Runs since the last walk.

    def propose(self, runs: Observations, count: int) -> list[Floats]:
        """At least `count` points, which become the next rows of `runs`."""
        if self._axes is None:
            if not self._pilot_is_done(runs):
                return self._pilot.propose(runs, count)
            self._axes = shape_of_regions(self._pilot.field, runs)
        for row in [row for row in self._waiting if not runs.pending[row]]:
            answer = None if np.isnan(runs.y[row]) else bool(runs.y[row] <= 0)
            self._advance(self._waiting.pop(row)[0], answer)
        points = []
        for row in range(len(runs), len(runs) + count):
            while not self._ready and (walk := self._next_walk(runs)):
                self._advance(walk, None)
            if self._ready and row % _SEARCH_EVERY:
                self._waiting[row] = self._ready.pop(0)
                self._walked.add(row)
                points.append(self._waiting[row][1])
            else:
                points.append(self._search.uniform() if self._mesh else self._search.leaning())
        if self._waiting or self._ready:
            self._idle = 0
            return points
        # Looking for a new start takes a pass over all runs, so long searches go in rounds.
        more = len(runs) // 50 // count * count if self._mesh else 0
        self._idle += count + more
        return points + [self._search.uniform() for _ in range(more)]

    @property
    def best_mesh(self) -> Mesh | None:
        """The finest mesh that was finished, or else the first."""
        return self._finished or self._mesh

    def _pilot_is_done(self, runs: Observations) -> bool:
        pilot = self._pilot
        knows_shape = (
            pilot.uncertainty < _PILOT_UNCERTAINTY
            or pilot.guided > _PILOT_RUNS_PER_INPUT * self._cube.d
        )
        return bool(pilot.learned and runs.has_both_sides and knows_shape)

    def _advance(self, walk: Walk[Node | None], answer: bool | None) -> None:
        try:
            self._ready.append((walk, walk.send(answer)))
        except StopIteration as stop:
            if self._mesh and stop.value:
                self._mesh.add(stop.value)

    def _next_walk(self, runs: Observations) -> Walk[Node | None] | None:
        mesh, options = self._mesh, self._options
        under_way = [point for _, point in self._waiting.values()]
        if mesh and (row := self._stray_hit(mesh, runs)) is not None:
            return self._start(runs, row)
        if mesh and (path := mesh.next_path(under_way)):
            bisecting = options.adherer == "bisecting"
            return adherers.adhere(mesh.geometry, *path, options.radians, bisecting=bisecting)
        if under_way or not runs.has_both_sides:
            return None
        # A run that the halfspaces get wrong is on the far side of a boundary not yet walked.
        rows = np.setdiff1d(np.flatnonzero(~np.isnan(runs.y)), list(self._walked | self._tried))
        predicted = mesh.halfspaces(self._cube).behind(runs.x[rows]) if mesh else False
        if len(wrong := rows[(runs.y[rows] <= 0) != predicted]):
            return self._start(runs, int(wrong[0]))
        if mesh and not options.jump and self._idle > max(30, len(runs) // 8):
            self._idle = 0
            if np.abs(mesh.geometry.axes).max() > _SMALLEST_JUMP:
                self._finished, self._mesh = mesh, self._new_mesh(mesh.geometry.axes / 2)
                self._tried.clear()
        return None

    def _stray_hit(self, mesh: Mesh, runs: Observations) -> int | None:
        """A failure that the search has met outside the mesh, which need not wait for its end."""
        while self._reviewed < len(runs) and not runs.pending[self._reviewed]:
            row, self._reviewed = self._reviewed, self._reviewed + 1
            x, is_new_hit = runs.x[row], runs.y[row] <= 0 and row not in self._tried
            is_searched = is_new_hit and self._search.is_uniform(x)
            if is_searched and not mesh.halfspaces(self._cube).behind(x):
                return row
        return None

    def _start(self, runs: Observations, row: int) -> Walk[Node | None]:
        """Surface between a run and the nearest on the other side. At first, size the jump."""
        self._tried.add(row)
        point, fails = runs.x[row], runs.y[row] <= 0
        if not self._mesh:
            assert self._axes is not None
            size = self._options.jump
            if not size:
                point, halves = yield from adherers.measure_chords(self._axes, point)
                size = min(1.0, halves.max() * np.interp(len(halves), _INPUTS, _JUMPS))
            self._mesh = self._new_mesh(size * self._axes)
        geometry = self._mesh.geometry
        others = runs.x[runs.y > 0 if fails else runs.y <= 0]
        other = others[np.linalg.norm((others - point) @ geometry.to_frame, axis=1).argmin()]
        inside, outside = (point, other) if fails else (other, point)
        return (yield from adherers.surface(geometry, inside, outside, _TOLERANCE))

    def _new_mesh(self, axes: Floats) -> Mesh:
        geometry = Geometry.of(axes, radial=self._options.scaling == "radial")
        return Mesh(geometry, self._generator, tree=self._options.explorer == "tree")
