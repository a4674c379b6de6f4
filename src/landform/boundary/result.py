"""`BoundaryMap`: where a black box fails, as far as its runs tell."""

from dataclasses import dataclass, replace
from functools import cached_property
from itertools import compress
from pathlib import Path
from typing import Any

import numpy as np

from landform.arrays import Flags, Floats
from landform.boundary import queries, saving, wording
from landform.boundary.adherence.walker import Adherence
from landform.boundary.deciding_inputs import deciding_inputs
from landform.boundary.field import Field
from landform.boundary.halfspaces import Halfspaces
from landform.boundary.importance_sampling import WeightedSample, importance_sample
from landform.boundary.observations import Observations
from landform.boundary.parts import Accuracy, Cause, Change, Overlap, Pair, Region
from landform.boundary.reasons import Reasons
from landform.boundary.regions import boundary_points
from landform.boundary.rules import Rule
from landform.boundary.search import missed_volume
from landform.errors import InputError
from landform.files import PathLike
from landform.origin import loaded, with_origin
from landform.ranking import Sensitivity
from landform.result import Shown, result_dict
from landform.runs.limits import Limits
from landform.runs.records import Output, find_output
from landform.saved import SavedSpace
from landform.surrogate.cube import Cube, unit_vectors
from landform.surrogate.kernel import KernelExpansion

_CLOUD_POWER = 15  # Tuned.
_ROUGH = 0.3  # Tuned. So that a map which is truly wrong on half is nearly always called rough.
_ROUGH_IF_MISSED = 0.2  # Tuned.
_BEYOND_ERROR = 2.0  # Tuned.
_RESOLUTION = 1e-3  # Tuned.


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class BoundaryMap(Shown):
    """The failing part of a space, by a model of all the runs. docs/boundary.md has the details.

    Points are in the user's units. Volumes are shares of the space that the constraints allow, and
    distances are those of the unit cube. Both measure a log-scaled input by its logarithm, and one
    with a distribution by its probability.
    """

    cube: Cube
    limits: Limits
    codes: Floats  # Every run that the model rests on, earlier ones included.
    y: Floats  # A column for each output. NaN where a run gave none; a verdict is 1 if it fails.
    evaluations: int  # The runs that counted toward the budget.
    uniform_runs: int
    fields: tuple[Field, ...]  # For each side of the limits.
    crash_zone: KernelExpansion | None
    accuracy: Accuracy
    accuracies: tuple[Accuracy, ...]  # Of each output's own map.
    change: Change | None = None  # Since the `previous` map.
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
    def answers(self) -> Floats:
        """Each run's answer; with several outputs, a column for each."""
        return self.y[:, 0] if self.y.shape[1] == 1 else self.y

    @property
    def summary(self) -> str:
        """The result in a few sentences."""
        return wording.summary(
            wording.Facts(
                self.observations,
                self.limits,
                self.volume,
                self.volume_interval,
                self.crash_share,
                len(self.regions),
                self.missed,
                self.accuracy if self.rough else None,
            )
        )

    @cached_property
    def field(self) -> Field:
        return Field.any_of(self.fields, self.crash_zone)

    def contains(self, points: Any) -> Flags:
        """Whether each row of an (m, d) array, or of a frame with the inputs' names, fails.

        A case fails if it breaks any limit, or lies where runs crash.
        A point beyond the bounds gets the answer of the nearest point within them.
        """
        unit = self.cube.from_user(points)
        return (self.field(np.atleast_2d(unit)) <= 0).reshape(unit.shape[:-1])[()]

    def breaks(self, points: Any) -> dict[str, Flags]:
        """For the name of each of `causes`, whether each point fails in that way."""
        unit = self.cube.from_user(points)
        flags = self._reasons.breaks(np.atleast_2d(unit))
        return {name: each.reshape(unit.shape[:-1])[()] for name, each in flags.items()}

    def only(self, output: str | int) -> "BoundaryMap":
        """The map of one output's limits alone, with the crashes."""
        at = find_output([Output(name) for name in self.limits.outputs], output)
        rule, sides = self.limits.rules[at], self.limits.sides
        alone = replace(
            self,
            limits=Limits((rule,)),
            y=self.y[:, [at]],
            fields=tuple(compress(self.fields, [side.output == rule.output for side in sides])),
            accuracy=self.accuracies[at],
            accuracies=(self.accuracies[at],),
            change=None,
        )
        return with_origin(alone, self.origin)

    @cached_property
    def volume(self) -> float:
        weights, fails = self._cloud.weights, self._cloud.values <= 0
        return 1.0 if fails.all() else float(weights[fails].sum())

    @property
    def volume_interval(self) -> tuple[float, float]:
        """About 95%: twice the volume that is expected to be wrong on each side, and more where
        that is large, with the sampling error."""
        if not self.observations.has_both_sides:
            if self.observations.votes.lead.sum() < 0:
                return min(1 - self.missed, self.volume), 1.0
            return 0.0, min(self.missed + 2 * self.accuracy.false_passes, 1.0)
        parts = self._cloud.weights * ((self._cloud.values <= 0) - self.volume)
        low, high = 2 * (np.array(self.accuracy[:2]) + np.linalg.norm(parts)) + self.accuracy.slack
        least, most = self.accuracy.counted
        if not least < self.volume < most:
            least, most = min(least, self.volume / 2), max(most, (1 + self.volume) / 2)
        return max(self.volume - float(low), least), min(self.volume + float(high), most)

    @property
    def error(self) -> float:
        """The expected share of the space that `contains` gets wrong."""
        unseen = 0.0 if self.observations.has_both_sides else 1 / (self.uniform_runs + 2)
        return min(self.accuracy.false_fails + self.accuracy.false_passes + unseen, 1.0)

    @property
    def rough(self) -> bool:
        """Whether the error is so large a part of the failing volume that one should not act on
        the map. Where most fails, it is held against the passing volume."""
        if not self.observations.has_both_sides:
            return self.missed > _ROUGH_IF_MISSED
        return self.error > _ROUGH * min(self.volume, 1 - self.volume)

    @cached_property
    def crash_share(self) -> float:
        """The part of `volume` in which runs crash, time out or give no finite number."""
        x, weights, _ = self._cloud
        return float(weights @ (self.crash_zone(x) <= 0)) if self.crash_zone else 0.0

    @cached_property
    def sensitivity(self) -> Sensitivity:
        """How much each input decides whether a case fails: Sobol's indices of `contains`."""
        return deciding_inputs(self.field, self.cube, self._cloud)

    @cached_property
    def rules(self) -> tuple[Rule, ...]:
        """Where it fails, as a few plain ranges. The best comes first."""
        return self._reasons.rules

    @cached_property
    def causes(self) -> tuple[Cause, ...]:
        """Each limit, and the crashes if they have a zone; the most common first."""
        return self._reasons.causes()

    @property
    def missed(self) -> float:
        """A region of this volume would have been hit with a chance of 95%: 1 − 0.05^(1/n), for
        the n runs that were spread uniformly."""
        return missed_volume(self.uniform_runs)

    @cached_property
    def regions(self) -> tuple[Region, ...]:
        """The separate failing regions, the largest first."""
        return self._reasons.regions()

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
        return tuple(
            self._reasons.pair(*rows) for rows in queries.close_pairs(self.field, self.observations)
        )

    def nearest(self, point: Any) -> Any:
        """The boundary point nearest to a point of the space: the least change that flips it."""
        unit, known = self.cube.inward(self.cube.space.point("point", point)), self.halfspaces
        if not len(known.unit_points):
            raise InputError(f"this map has no boundary. {self.summary}")
        return self.cube.to_user(
            queries.nearest_on_boundary(self.field, self.cube, known.unit_points, unit)
        )

    def overlap(self, other: "BoundaryMap") -> Overlap:
        """How much of the space fails in both maps, and in only one."""
        self._check_comparable(other)
        small, large = sorted((self, other), key=lambda each: each.volume)
        x, weights, values = small._cloud
        outside = float(weights[values <= 0] @ (large.field(x[values <= 0]) > 0))
        both = max(small.volume - outside, 0.0)
        return Overlap(both, self.volume - both, other.volume - both)

    def since(self, earlier: "BoundaryMap") -> Change:
        """What has changed since an earlier map, beyond what their errors explain."""
        overlap, now, then = self.overlap(earlier), self.accuracy, earlier.accuracy
        # A region that either map has not met at all is bounded only by its uniform runs.
        unmet = [
            0.0 if each.observations.has_both_sides else each.missed for each in (earlier, self)
        ]
        newly = _BEYOND_ERROR * (now.false_fails + then.false_passes) + unmet[0]
        no_longer = _BEYOND_ERROR * (then.false_fails + now.false_passes) + unmet[1]
        return Change(
            overlap, newly + _RESOLUTION * self.volume, no_longer + _RESOLUTION * earlier.volume
        )

    def compared(self, earlier: "BoundaryMap") -> "BoundaryMap":
        """The same map, with its `change` since an earlier one."""
        notes, old = self.notes, earlier.limits
        if [side[:2] for side in old.sides] != [side[:2] for side in self.limits.sides]:
            notes += (f"The earlier map had other limits: it failed where {old}.",)
        return with_origin(replace(self, change=self.since(earlier), notes=notes), self.origin)

    def shifts(self, later: "BoundaryMap") -> Floats:
        """How far the boundary of a later map lies along the normal at each of `points`.

        It is positive where the failing region has grown, and NaN where that line misses it.
        """
        self._check_comparable(later)
        known = self.halfspaces
        return queries.shifts_along(later.field, known.unit_points, known.unit_normals)

    def to_dict(self) -> dict[str, Any]:
        """The findings in plain values for JSON."""
        runs, change = self._runs, self.change
        compared = {}
        if change:
            shares = {"newly_fails": change.newly_fails, "no_longer_fails": change.no_longer_fails}
            compared = {
                "overlap": change.overlap,
                "change": shares | {"text": wording.change(change, self.cube)},
            }
        return result_dict(
            self,
            inputs=self.inputs,
            rule=self.limits.rules[0],
            limits=self.limits.rules,
            volume=self.volume,
            volume_interval=self.volume_interval,
            error=self.error,
            rough=self.rough,
            crash_share=self.crash_share,
            missed=self.missed,
            sensitivity=self.sensitivity.to_dict(),
            rules=self._plain(self.rules),
            causes=self._plain(self.causes),
            regions=self._plain(self.regions),
            axes=self.axes,
            pairs=self._plain(self.pairs),
            method="adherence" if self.adherence else "auto",
            runs=len(runs),
            failing_runs=(runs.y <= 0).sum(),
            unanswered_runs=runs.crashed.sum(),
            **compared,
        )

    def _plain(self, part: Any) -> Any:
        """Records, with their points and rules as JSON holds them."""
        if isinstance(part, Rule):
            return part.to_dict()
        if isinstance(part, Region | Cause | Pair):
            points = {"centre", "low", "high", "inside", "failing", "passing"}
            fields = part._asdict().items()
            return {n: self._for_json(v) if n in points else self._plain(v) for n, v in fields}
        return list(map(self._plain, part)) if isinstance(part, tuple) else part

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
            limits=self.limits.rules,
            x=self._for_json(self.x).tolist(),
            answers=self.y.tolist(),
            evaluations=self.evaluations,
            uniform_runs=self.uniform_runs,
            fields=self.fields,
            crash_zone=self.crash_zone,
            accuracy=self.accuracy,
            accuracies=self.accuracies,
            compared=self.change,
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
        found = saving.FORMAT.load(path, lambda saved: BoundaryMap(**saving.checked_fields(saved)))
        return loaded(found, path)

    @cached_property
    def observations(self) -> Observations:
        """The runs, of which those that crashed in the zone fail."""
        return self._runs.with_crashes(self.crash_zone)

    @cached_property
    def _runs(self) -> Observations:
        unit = self.cube.inward(self.codes)
        return Observations.ended(unit, self.limits.margins(self.y), self.cube)

    @cached_property
    def _reasons(self) -> Reasons:
        return Reasons(
            self.limits,
            self.codes,
            self.y,
            self._runs,
            self.observations,
            self.fields,
            self.crash_zone,
            self.field,
            self._cloud,
        )

    @cached_property
    def _cloud(self) -> WeightedSample:
        return importance_sample(self.field, self.cube, self.observations.anchors, _CLOUD_POWER)

    def _check_comparable(self, other: object) -> None:
        if not isinstance(other, BoundaryMap):
            raise InputError(f"the other map must be a BoundaryMap: got {type(other).__name__}")
        self.cube.check_same(other.cube, "the other map")
