"""`Reliability`: a probability of failure, with how sure it is and what lies behind it."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

from scipy.special import ndtri

from landform.ranking.result import Sensitivity
from landform.result import Shown, result_dict
from landform.runs.limits import Limits
from landform.runs.records import Runs


class Step(NamedTuple):
    """The estimate and its 95% interval after a number of runs."""

    runs: int
    probability: float
    low: float
    high: float


class FailureMode(NamedTuple):
    """One way to fail.

    Attributes:
        point: Its most likely failing case, by input name.
        limit: The limit that it breaks.
        distance: The point's distance from the median, in standard deviations (FORM's β).
        share: The share of all failures that lie nearest to this point.
    """

    point: Mapping[str, Any]
    limit: str
    distance: float
    share: float


@dataclass(frozen=True, eq=False, repr=False)
class Reliability(Shown):
    """The result of `failure_probability`.

    Attributes:
        probability: The estimated probability of breaking a limit.
        interval: A 95% interval that covers the errors of the model and of the integration.
        converged: Whether the interval is within the tolerance and the search is complete.
        failure_seen: Whether any run failed. If none did, rely only on the interval's upper end.
        design_points: The most likely failing case of each of `modes`, as the function takes it.
        importance: Each input's share in the failure (FORM's α²). The shares add up to 1.
        sensitivity: Sobol's total indices of pass against fail.
        by_limit: The probability of breaking each limit.
        crash_share: The probability of the crash zone that was found, with `crash_interval`.
        missed: The largest probability that a zone which no run has hit could have, with 95%
            confidence. It is 1 − 0.05^(1/n), where n runs were drawn from the distributions.
        upper_bound: The upper end of the interval for failing or crashing, without `missed`.
        history: The estimate and its interval, run by run.
    """

    summary: str
    probability: float
    interval: tuple[float, float]
    converged: bool
    failure_seen: bool
    evaluations: int
    design_points: Any
    modes: tuple[FailureMode, ...]
    importance: Mapping[str, float]
    sensitivity: Sensitivity
    by_limit: Mapping[str, float]
    crash_share: float
    crash_interval: tuple[float, float]
    missed: float
    upper_bound: float
    history: tuple[Step, ...]
    limits: Limits
    tolerance: float
    runs: Runs
    notes: tuple[str, ...]

    def __repr__(self) -> str:
        return "\n  ".join([f"Reliability: {self.summary}", *self.notes])

    @property
    def reliability_index(self) -> float:
        """β = −Φ⁻¹(probability), the generalized index (Ditlevsen 1979)."""
        return float(-ndtri(min(self.probability, 1 - 1e-12)))

    @property
    def crashes(self) -> int:
        """How many runs gave no answer."""
        return len(self.runs.failed)

    def to_dict(self) -> dict[str, Any]:
        """Plain values for JSON, with each design point by input name."""
        names = (
            "probability interval converged tolerance failure_seen reliability_index modes "
            "importance by_limit crashes crash_share crash_interval missed upper_bound history"
        )
        return result_dict(
            self,
            **{name: getattr(self, name) for name in names.split()},
            design_points=[mode.point for mode in self.modes],
            sensitivity=self.sensitivity.to_dict(),
            fails_where=str(self.limits),
        )
