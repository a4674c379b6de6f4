"""What comes with a twin: how it was trained, and how well it matches."""

import math
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Any, Literal, NamedTuple

import numpy as np

from landform.arrays import Floats

Role = Literal["trained", "verified only", "held out"]

TOLERANCE = 3.0
"""The largest gap, in units of sampling noise, at which a feature matches."""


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
    def summary(self) -> str:
        roles: tuple[Role, ...] = ("trained", "verified only", "held out")
        counts = [
            f"{sum(self.features[name].matches for name in names)} of {len(names)} {role}"
            for role in roles
            if (names := self.named(role))
        ]
        verdict = "reached" if self.reached else "not reached"
        return f"Target {verdict}. Features within sampling noise: {', '.join(counts)}."

    def to_dict(self) -> dict[str, Any]:
        """Plain values for JSON."""
        return {"reached": self.reached, "missed": self.missed, **asdict(self)}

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
