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
    """The estimate and its interval after so many runs."""

    runs: int
    probability: float
    low: float
    high: float


class FailureMode(NamedTuple):
    """A way to fail: its likeliest case by input name, the limit that it breaks, its distance from
    the median in standard deviations (FORM's β), and the share of all failures nearest to it."""

    point: Mapping[str, Any]
    limit: str
    distance: float
    share: float


@dataclass(frozen=True, eq=False, repr=False)
class Reliability(Shown):
    """What `failure_probability` found; docs/reliability.md explains each field.

    `interval` holds 95%, and covers the model's error and the integration's. Unless `failure_seen`,
    only its upper end means much. `design_points` has a row for each of `modes`, as the function
    takes it. `upper_bound` is the upper end for cases that fail or crash.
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
            "importance by_limit crashes crash_share crash_interval upper_bound history"
        )
        return result_dict(
            self,
            **{name: getattr(self, name) for name in names.split()},
            design_points=[mode.point for mode in self.modes],
            sensitivity=self.sensitivity.to_dict(),
            fails_where=str(self.limits),
        )
