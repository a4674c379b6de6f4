"""What `optimize` returns."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from landform.arrays import Flags, Floats
from landform.digits import among, beside, exact
from landform.labels import first_few
from landform.result import Shown, result_dict
from landform.runs.records import Runs

_FINE = 100  # Tuned. Six digits are too few for a value that is this many times its range.
CONSTRAINT = "a constraint"
CRASHES = "crashes"


class LimitCheck(NamedTuple):
    """One limit, at the design. It `binds` if it is what keeps the design from being better."""

    output: str
    limit: float
    is_upper: bool
    value: float
    passes: bool
    binds: bool

    @property
    def text(self) -> str:
        return f"{self.output} {'<' if self.is_upper else '>'} {exact(self.limit)}"


class Tolerance(NamedTuple):
    """The values that one input may take, by the models, while the others stay as they are.

    Each cause says what lies beyond that end: a broken limit, a constraint, crashes, an objective
    that is 1% worse, or the input's own bound.
    """

    low: float
    high: float
    low_cause: str
    high_cause: str


@dataclass(frozen=True, eq=False, repr=False)
class Optimum(Shown):
    """The best run that passed; or if none did, with `feasible` false, the nearest to passing.

    Args:
        y: The objective there. If it is noisy, this is the model's estimate from all runs.
        outputs: By name, what the design gave; the mean, if it was run more than once.
        noise: The objective's standard deviation between equal runs, or 0 if none was seen.
        limits: A `LimitCheck` for each.
        tolerances: A `Tolerance` for each number that was chosen, by name.
        alternatives: For each choice, the other options that the models expect to pass, and to be
            less than 1% worse.
        held: The inputs with a distribution, and the medians that they were held at.
        more_runs_help: Whether a larger budget is likely to gain 0.1% or more. `advice` says why.
        runs: All that have ended, first those of other jobs. `passed` says which count as passing,
            and `row` is the design's.
        evaluations: The runs that counted toward the budget.
    """

    objective: str
    maximize: bool
    y: float
    outputs: dict[str, float]
    feasible: bool
    noise: float
    limits: tuple[LimitCheck, ...]
    tolerances: dict[str, Tolerance]
    alternatives: dict[str, tuple[Any, ...]]
    held: dict[str, float]
    more_runs_help: bool
    advice: str
    runs: Runs
    passed: Flags
    row: int
    evaluations: int
    notes: tuple[str, ...] = ()

    def __repr__(self) -> str:
        return "\n  ".join([f"Optimum: {self.summary}", *self.notes])

    @property
    def x(self) -> Any:
        """The design, as the function got it."""
        return self.runs.space.decode(self.runs.codes[self.row].copy())

    @property
    def design(self) -> dict[str, Any]:
        """The same by name."""
        space = self.runs.space
        return dict(zip(space.labels, space.objects(self.runs.codes[self.row]), strict=True))

    @property
    def binding(self) -> tuple[str, ...]:
        """The outputs whose limits bind."""
        return tuple(dict.fromkeys(each.output for each in self.limits if each.binds))

    @property
    def is_on_edge(self) -> bool:
        """Whether rounding the design could spoil it. It is then shown with all its digits."""
        causes = {cause for room in self.tolerances.values() for cause in room[2:]}
        space, codes = self.runs.space, self.runs.codes[self.row]
        is_fine = (np.abs(codes) > _FINE * (space.high - space.low))[list(space.free)].any()
        return bool(self.binding or causes & {CONSTRAINT, CRASHES} or is_fine)

    @property
    def progress(self) -> Floats:
        """The best objective that had passed after each of `runs`; NaN until one had."""
        values = np.where(self.passed, self.runs.y[:, self.runs.column(self.objective)], np.nan)
        return np.asarray((np.fmax if self.maximize else np.fmin).accumulate(values))

    @property
    def summary(self) -> str:
        space, codes, count = self.runs.space, self.runs.codes[self.row], len(self.runs)
        point = space.by_name(codes) if self.is_on_edge else space.shown(codes)
        where = first_few([f"{name} = {value}" for name, value in point.items()])
        runs = f"{count:,} run{'s' if count > 1 else ''}"
        if not self.feasible:
            broken = "; ".join(
                f"{each.output} = {beside(each.value, [each.limit], 6)}, which needs {each.text}"
                for each in self.limits
                if not each.passes
            )
            return f"No design passed in {runs}. The nearest is {where}. It has {broken}."
        best = f"{'highest' if self.maximize else 'lowest'} {self.objective}"
        value = f"{'about ' if self.noise else ''}{self.shown(self.objective, self.y)}"
        passing = " that passes" if self.limits else ""
        return f"The {best}{passing} in {runs} is {value}, at {where}."

    def shown(self, output: str, value: float) -> str:
        """A value of an output, with the digits that tell it from its limits and the other runs."""
        spread = self.runs.y[:, self.runs.column(output)]
        limits = [each.limit for each in self.limits if each.output == output]
        return among(value, [value, *spread[~np.isnan(spread)]], limits)

    def to_dict(self) -> dict[str, Any]:
        """Plain values for JSON. `x` is by name."""
        plain = "objective maximize y outputs feasible noise limits binding tolerances"
        rest = "alternatives held more_runs_help advice progress"
        return result_dict(
            self,
            x=self.runs.space.by_name(self.runs.codes[self.row]),
            **{name: getattr(self, name) for name in f"{plain} {rest}".split()},
            runs=len(self.runs),
            failed=len(self.runs.failed),
        )
