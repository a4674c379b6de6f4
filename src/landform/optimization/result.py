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
    """The range over which one input may move while the others stay fixed, according to the models.

    `low_cause` and `high_cause` say what ends the range: a broken limit, a constraint, crashes, an
    objective that is 1% worse, or the input's own bound.
    """

    low: float
    high: float
    low_cause: str
    high_cause: str


@dataclass(frozen=True, eq=False, repr=False)
class Optimum(Shown):
    """The result of `optimize`: the best run that passed its limits.

    Attributes:
        y: The design's objective. If the objective is noisy, this is the model's estimate.
        outputs: The design's outputs by name, averaged if it was run more than once.
        feasible: Whether the design passes. If no run did, it is the run that came closest.
        noise: The objective's standard deviation between repeated runs, or 0 if none was seen.
        limits: A `LimitCheck` for each limit.
        tolerances: A `Tolerance` for each numeric input, by name.
        alternatives: For each choice, the other options that are predicted to pass and to be less
            than 1% worse.
        held: The inputs that have a distribution, and the medians at which they were held.
        more_runs_help: Whether a larger budget is likely to gain 0.1% or more. `advice` says why.
        runs: All finished runs, starting with those of other jobs.
        passed: Which of `runs` passed.
        row: The design's position in `runs`.
        evaluations: The number of runs that counted toward the budget.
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
        """The design, in the form that the function takes."""
        return self.runs.space.decode(self.runs.codes[self.row].copy())

    @property
    def design(self) -> dict[str, Any]:
        """The design, by input name."""
        space = self.runs.space
        return dict(zip(space.labels, space.objects(self.runs.codes[self.row]), strict=True))

    @property
    def binding(self) -> tuple[str, ...]:
        """The outputs whose limits keep the design from being better."""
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
