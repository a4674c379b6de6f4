"""`BoundaryMap`: where a black box fails, as far as its runs tell."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from landform.arrays import Flags, Floats
from landform.boundary import queries, saving, wording
from landform.boundary.adherence.walker import Adherence
from landform.boundary.field import Field
from landform.boundary.halfspaces import Halfspaces
from landform.boundary.importance_sampling import WeightedSample, importance_sample
from landform.boundary.observations import Observations
from landform.boundary.parts import Overlap, Pair, Region
from landform.boundary.regions import boundary_points, find_regions
from landform.boundary.search import missed_volume
from landform.errors import InputError
from landform.files import PathLike
from landform.result import result_dict
from landform.runs.limits import FailureRule
from landform.saved import SavedSpace
from landform.surrogate.cube import Cube, unit_vectors

_CLOUD_POWER = 15  # Tuned.


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class BoundaryMap:
    """The failing part of a space, by a model of all the runs. docs/boundary.md has the details.

    Points are in the user's units. Volumes are shares of the space that the constraints allow, and
    distances are those of the unit cube. Both measure a log-scaled input by its logarithm, and one
    with a distribution by its probability.
    """

    cube: Cube
    rule: FailureRule
    codes: Floats  # Every run that the model rests on, earlier ones included.
    answers: Floats  # NaN where a run gave none; a verdict is 1 if it fails.
    evaluations: int  # The runs that counted toward the budget.
    uniform_runs: int
    field: Field
    doubt: tuple[float, float]  # The volumes expected to be wrongly called failing, and passing.
    adherence: Adherence | None = None
    mesh: Halfspaces | None = None  # The points that adherence walked to.
    jump_axes: Floats | None = None  # The ellipsoid of that mesh, in the cube.
    notes: tuple[str, ...] = ()

    def __repr__(self) -> str:
        return f"BoundaryMap: {self.summary}"

    @property
    def inputs(self) -> tuple[str, ...]:
        return self.cube.space.labels

    @property
    def x(self) -> Any:
        """Every run that the model rests on, earlier ones included."""
        return self.cube.space.decode(self.codes)

    @property
    def summary(self) -> str:
        """The result in a sentence or two."""
        return wording.summary(
            self.observations,
            self.rule,
            self.volume,
            self.volume_interval,
            len(self.regions),
            self.missed,
        )

    def contains(self, points: Any) -> Flags:
        """Whether each row of an (m, d) array, or of a frame with the inputs' names, fails.

        A point beyond the bounds gets the answer of the nearest point within them.
        """
        unit = self.cube.from_user(points)
        return (self.field(np.atleast_2d(unit)) <= 0).reshape(unit.shape[:-1])[()]

    @cached_property
    def volume(self) -> float:
        weights, fails = self._cloud.weights, self._cloud.values <= 0
        return 1.0 if fails.all() else float(weights[fails].sum())

    @property
    def volume_interval(self) -> tuple[float, float]:
        """Twice the volume that the model expects to have wrong, to each side, with the sampling
        error. It is of the regions that were found; `missed` is the bound on others."""
        if not self.observations.has_both_sides:
            return (1 - self.missed, 1.0) if self.volume else (0.0, self.missed)
        parts = self._cloud.weights * ((self._cloud.values <= 0) - self.volume)
        low, high = 2 * (np.array(self.doubt) + np.linalg.norm(parts))
        return max(self.volume - float(low), 0.0), min(self.volume + float(high), 1.0)

    @property
    def missed(self) -> float:
        """A region of this volume would have been hit with a chance of 95%: 1 − 0.05^(1/n), for
        the n runs that were spread uniformly."""
        return missed_volume(self.uniform_runs)

    @cached_property
    def regions(self) -> tuple[Region, ...]:
        """The separate failing regions, the largest first."""
        found = find_regions(self.field, self._cloud, self.observations)
        return tuple(region.outward(self.cube) for region in found)

    @property
    def axes(self) -> Floats:
        """A d × d matrix whose columns are the ellipsoid's semi-axes, the longest first.

        It is the ellipsoid of the largest region; for adherence, the one that the jumps ended on.
        """
        if self.jump_axes is not None:
            return self.cube.outward_axes(self.jump_axes)
        whole = self.cube.outward_axes(np.eye(self.cube.d) / 2)
        return self.regions[0].axes if self.regions else whole

    @cached_property
    def halfspaces(self) -> Halfspaces:
        """Up to 500 points spread over the model's boundary, with its normals."""
        unit = boundary_points(self.field, self.cube, self._cloud)
        normals = unit_vectors(self.field.with_slopes(unit)[1])
        return Halfspaces(self.cube, unit, normals, self.field.metric)

    @property
    def points(self) -> Any:
        """Points on the boundary, shape (m, d). Any first few of them are spread over all of it."""
        return self.halfspaces.points

    @property
    def normals(self) -> Floats:
        """The unit normal at each of `points`, towards the passing side."""
        return self.halfspaces.normals

    @cached_property
    def pairs(self) -> tuple[Pair, ...]:
        """Up to eight pairs of near-identical runs, one failing and one passing, for tests."""
        unit, x = self.observations.x, self.x
        return tuple(
            Pair(
                x[bad],
                x[good],
                float(self.answers[bad]),
                float(self.answers[good]),
                float(np.linalg.norm(unit[bad] - unit[good])),
            )
            for bad, good in queries.close_pairs(self.field, self.observations)
        )

    def nearest(self, point: Any) -> Any:
        """The boundary point nearest to a point of the box: the least change that flips it."""
        unit, known = self.cube.inward(self.cube.space.point("point", point)), self.halfspaces
        if not len(known.unit_points):
            raise InputError(f"this map has no boundary. {self.summary}")
        return self.cube.to_user(
            queries.nearest_on_boundary(self.field, self.cube, known.unit_points, unit)
        )

    def overlap(self, other: "BoundaryMap") -> Overlap:
        """How much of the box fails in both maps, and in only one."""
        self._check_comparable(other)
        small, large = sorted((self, other), key=lambda each: each.volume)
        x, weights, values = small._cloud
        outside = float(weights[values <= 0] @ (large.field(x[values <= 0]) > 0))
        both = max(small.volume - outside, 0.0)
        return Overlap(both, self.volume - both, other.volume - both)

    def shifts(self, later: "BoundaryMap") -> Floats:
        """How far the boundary of a later map lies along the normal at each of `points`.

        It is positive where the failing region has grown, and NaN where that line misses it.
        """
        self._check_comparable(later)
        known = self.halfspaces
        return queries.shifts_along(later.field, known.unit_points, known.unit_normals)

    def to_dict(self) -> dict[str, Any]:
        """The findings in plain values for JSON."""
        margins, points = self.observations.y, self._for_json
        return result_dict(
            self,
            inputs=self.inputs,
            rule=self.rule,
            volume=self.volume,
            volume_interval=self.volume_interval,
            missed=self.missed,
            regions=[
                each._replace(
                    centre=points(each.centre),
                    low=points(each.low),
                    high=points(each.high),
                    inside=points(each.inside),
                )
                for each in self.regions
            ],
            axes=self.axes,
            pairs=[
                p._replace(failing=points(p.failing), passing=points(p.passing)) for p in self.pairs
            ],
            method="adherence" if self.adherence else "auto",
            runs=len(margins),
            failing_runs=(margins <= 0).sum(),
            unanswered_runs=np.isnan(margins).sum(),
        )

    def _for_json(self, points: Any) -> Any:
        space = self.cube.space
        return space.objects(space.rows("x", points), labels=True) if space.choices else points

    def save(self, path: PathLike) -> Path:
        """Write the findings, the runs and the model as one JSON file. It replaces only a map."""
        mesh = None
        if self.mesh:
            mesh = saving.SavedMesh(self.mesh.unit_points, self.mesh.unit_normals, self.mesh.metric)
        saved = saving.SavedMap(
            space=SavedSpace.of(self.cube.space),
            rule=self.rule,
            x=self._for_json(self.x).tolist(),
            answers=self.answers.tolist(),
            evaluations=self.evaluations,
            uniform_runs=self.uniform_runs,
            field=self.field,
            doubt=self.doubt,
            adherence=self.adherence,
            mesh=mesh,
            jump_axes=self.jump_axes,
            notes=self.notes,
        )
        shown = {
            "points": self._for_json(self.points),
            "normals": self.normals,
        }
        return saving.FORMAT.save(path, saved, **self.to_dict(), **shown)

    @staticmethod
    def load(path: PathLike) -> "BoundaryMap":
        """Read what `save` wrote, and work the findings out again."""
        return saving.FORMAT.load(path, lambda saved: BoundaryMap(**saving.checked_fields(saved)))

    @cached_property
    def observations(self) -> Observations:
        return Observations.ended(
            self.cube.inward(self.codes), self.rule.margins(self.answers), self.cube
        )

    @cached_property
    def _cloud(self) -> WeightedSample:
        return importance_sample(self.field, self.cube, self.observations.anchors, _CLOUD_POWER)

    def _check_comparable(self, other: object) -> None:
        if not isinstance(other, BoundaryMap):
            raise InputError(f"the other map must be a BoundaryMap: got {type(other).__name__}")
        self.cube.check_same(other.cube, "the other map")
