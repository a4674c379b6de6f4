"""Why a map fails where it does: by which limit, in which ranges, and with which real runs."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from landform.arrays import Flags, Floats
from landform.boundary import queries
from landform.boundary.field import Field
from landform.boundary.importance_sampling import WeightedSample
from landform.boundary.observations import Observations
from landform.boundary.parts import Cause, Pair, Region
from landform.boundary.regions import find_regions
from landform.boundary.rules import Cases, Rule, find_rules
from landform.runs.limits import Limits
from landform.surrogate.kernel import KernelExpansion

_MOST_RULES = 4  # Tuned.
_MOST_WITH_RULES = 12  # Tuned. Regions with a rule.
CRASH = "no answer"


@dataclass(frozen=True, eq=False)
class Reasons:
    """The parts of a `BoundaryMap`. In `observations`, unlike `runs`, a crash in the zone fails."""

    limits: Limits
    codes: Floats
    y: Floats
    runs: Observations
    observations: Observations
    fields: tuple[Field, ...]
    crash_zone: KernelExpansion | None
    field: Field
    sample: WeightedSample

    @cached_property
    def rules(self) -> tuple[Rule, ...]:
        return self._rules(self.sample.values <= 0, _MOST_RULES)

    def causes(self) -> tuple[Cause, ...]:
        (x, weights, _), runs, found = self.sample, self.runs, []
        made = [*(runs.margins <= 0).T, runs.crashed & (self.observations.y <= 0)]
        ways = zip(self.breaks(x).items(), [*self.fields, self.crash_zone], made, strict=False)
        for at, ((name, fails), field, own) in enumerate(ways):
            output = self.limits.sides[at].output if at < len(self.fields) else None
            volume, example = float(weights @ fails), None
            if volume and field:
                example = self._example(
                    Field((field,)), own, weights[fails] @ x[fails] / volume, output
                )
            is_all = np.array_equal(fails, self.sample.values <= 0)
            rules = self.rules[:2] if is_all else self._rules(fails, 2)
            found.append(Cause(name, output, volume, int(own.sum()), rules, example))
        return tuple(sorted(found, key=lambda cause: -cause.volume))

    def regions(self) -> tuple[Region, ...]:
        found = find_regions(self.field, self.sample, self.observations)
        regions = []
        for rank, (region, points, runs) in enumerate(found):
            rules = (
                self._rules(points, int(rank < _MOST_WITH_RULES)) if len(found) > 1 else self.rules
            )
            example = self._example(self.field, runs, region.centre)
            regions.append(
                region.outward(self.runs.cube)._replace(
                    rule=next(iter(rules), None), example=example
                )
            )
        return tuple(regions)

    def breaks(self, unit: Floats) -> dict[str, Flags]:
        """Where runs crash, no output has a value that could break a limit."""
        crashes = self.crash_zone(unit) <= 0 if self.crash_zone else np.zeros(len(unit), bool)
        sides = zip(self.limits.sides, self.fields, strict=True)
        broken = {str(side): (field(unit) <= 0) & ~crashes for side, field in sides}
        return broken | ({CRASH: crashes} if self.crash_zone else {})

    def _rules(self, fails: Flags, most: int) -> tuple[Rule, ...]:
        return find_rules(
            Cases(self.runs.cube.space, self._sample_codes, self.sample.weights, fails), most
        )

    def _example(
        self, field: Field, own: Flags, centre: Floats, output: str | None = None
    ) -> Pair | None:
        rows = queries.typical_pair(field, self.observations, own, centre)
        return self.pair(*rows, output) if rows else None

    def pair(self, failing: int, passing: int, output: str | None = None) -> Pair:
        output = output or self.limits.sides[(self.runs.margins[failing] <= 0).argmax()].output
        answers, unit = self.y[[failing, passing], self.limits.outputs.index(output)], self.runs.x
        x = self.runs.cube.space.decode(self.codes[[failing, passing]])
        distance = float(np.linalg.norm(unit[failing] - unit[passing]))
        return Pair(x[0], x[1], float(answers[0]), float(answers[1]), distance, output)

    @cached_property
    def _sample_codes(self) -> Floats:
        return np.asfortranarray(self.runs.cube.outward(self.sample.x))
