"""What comes with a twin: how it was trained, and how well it matches."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

import numpy as np

from landform.arrays import Floats
from landform.result import as_json

Role = Literal["trained", "verified only", "held out"]

TOLERANCE = 3.0
"""The largest gap, in units of sampling noise, at which a feature matches."""


Trust = Literal["high", "medium", "low"]
_GOOD_SHARE = 0.8  # Tuned. Of the features, for a twin to count as having them.
_GOOD_CORRELATION = 0.9  # Tuned.
_LEAST_CORRELATION = 0.2  # Tuned. Below it, the runs look like noise.
_ENOUGH_RUNS = 30  # Tuned. Per input, to tell roughness from a shape that was missed.


class Agreement(NamedTuple):
    """How a twin of runs agrees with them. `correlation` is Spearman's, between the runs and a
    twin whose surrogate has not seen them. A `resolved` one is accurate near its optimum."""

    correlation: float
    runs_per_input: float
    resolved: bool
    parts: tuple[str, ...]


class Optimum(NamedTuple):
    """The best point known, and the twin's value there."""

    x: Floats
    y: float


@dataclass(frozen=True, eq=False)
class Trace:
    """A row for each step of training, and a column for each of `names`.

    `error` is the target minus the exact feature, in the feature's unit; `sensitivity` is the
    length of the soft feature's gradient in the parameters; `signal` is their product.
    """

    names: tuple[str, ...]
    error: Floats
    sensitivity: Floats

    @classmethod
    def of(cls, names: Sequence[str], steps: Sequence[Any]) -> "Trace":
        """From a `Feedback` a step."""
        error, sensitivity = (
            np.reshape([getattr(step, part) for step in steps], (len(steps), len(names)))
            for part in ("error", "sensitivity")
        )
        return cls(tuple(names), error, sensitivity)

    @property
    def signal(self) -> Floats:
        return self.error * self.sensitivity

    def __len__(self) -> int:
        return len(self.error)


@dataclass(frozen=True)
class Check:
    """One feature. `gap` is twin minus target in units of sampling noise, and `low` to `high` is
    the band in which the target would match. They are None where the twin's value is undefined."""

    role: Role
    target: float
    twin: float | None = None
    low: float | None = None
    high: float | None = None
    gap: float | None = None

    @property
    def matches(self) -> bool:
        return self.gap is not None and abs(self.gap) <= TOLERANCE


@dataclass(frozen=True, repr=False)
class Verification:
    """The twin's exact features against the target's. `method` says where they were measured, and
    `skipped` gives the reason for each feature of the target that plays no part."""

    features: dict[str, Check]
    skipped: dict[str, str]
    method: str
    notes: tuple[str, ...]
    agreement: Agreement | None = None

    def named(self, role: Role) -> list[str]:
        return [name for name, check in self.features.items() if check.role == role]

    @property
    def missed(self) -> list[str]:
        """The features that do not match, other than those held out."""
        return [n for n, c in self.features.items() if not c.matches and c.role != "held out"]

    @property
    def reached(self) -> bool:
        return not self.missed

    @property
    def _matched(self) -> int:
        return sum(check.matches for check in self.features.values())

    @property
    def has_features(self) -> bool:
        """Whether nearly all match. Among sixty, a few are off by chance."""
        judged = len(self.features) - len(self.named("held out"))
        return judged - len(self.missed) >= _GOOD_SHARE * judged

    @property
    def trust(self) -> Trust:
        """How far it ranks optimizers as the original does; docs/performance.md has the rates."""
        found = self.agreement
        if found is None:
            return "low"
        is_enough = found.runs_per_input >= _ENOUGH_RUNS
        if found.resolved and found.correlation >= _GOOD_CORRELATION:
            return "high" if is_enough else "medium"
        is_alike = self.has_features and found.correlation >= _LEAST_CORRELATION
        return "medium" if is_enough and is_alike else "low"

    @property
    def summary(self) -> str:
        """What the twin is good for, and why, in one line."""
        counts = f"{self._matched} of {len(self.features)} features match"
        if self.agreement is None:
            if not self.has_features:
                return f"Not a stand-in for this target: only {counts}."
            return f"Good as a test function of this kind, but not for predicting: {counts}."
        use = {
            "high": "Good for choosing and tuning an optimizer",
            "medium": "Good for a shortlist of optimizers, but not for fine tuning",
            "low": "Only a rough sketch, which needs more runs",
        }[self.trust]
        if self.agreement.runs_per_input < _ENOUGH_RUNS:
            counts += ". There are too few evenly spread runs to rule out finer detail"
        return f"{use}: rank correlation {self.agreement.correlation:.2f} on new runs; {counts}."

    @property
    def counts(self) -> str:
        """The features within sampling noise, by role."""
        roles: tuple[Role, ...] = ("trained", "verified only", "held out")
        return ", ".join(
            f"{sum(self.features[name].matches for name in names)} of {len(names)} {role}"
            for role in roles
            if (names := self.named(role))
        )

    def to_dict(self) -> dict[str, Any]:
        """Plain values for JSON."""
        own = {"reached": self.reached, "missed": self.missed, "trust": self.trust}
        fields: dict[str, Any] = own | as_json(self)
        return fields

    def __repr__(self) -> str:
        width = max(map(len, self.features))
        lines = [self.summary, self.method, f"  {'':{width}} {'target':>10} {'twin':>10}    gap"]
        for name, check in self.features.items():
            twin, gap = (math.nan if each is None else each for each in (check.twin, check.gap))
            lines.append(
                f"  {name:{width}} {check.target:10.4g} {twin:10.4g} {gap:+6.1f}  {check.role}"
                + ("" if check.matches else ", off")
            )
        skipped = [f"Left out {name}: {why}." for name, why in self.skipped.items()]
        return "\n".join([*lines, *skipped, *self.notes])
