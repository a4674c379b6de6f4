"""`Sensitivity`: a ranking of inputs, or the reason why there is none."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from typing import Any

import numpy as np

from landform.arrays import Floats
from landform.ranking.sobol import Estimate
from landform.result import Shown, percent, result_dict

POOR_MODEL = 0.5  # Tuned.
_MOST_NAMED = 5  # Tuned.
Shares = Mapping[str, float]
Intervals = Mapping[str, tuple[float, float]]


@dataclass(frozen=True, eq=False)
class Sensitivity(Shown):
    """Shares of the output's variation, by input name; they have no units.

    `total` counts an input's effect alone and with others, and `first_order` its effect alone.
    Intervals are about 95%. `quality` is the R² of the model behind them on runs that it was not
    fitted to. Where nothing can be said, `total` and `ranking` are empty and `reason` says why.
    `crash_inputs` decide whether a run fails, so they matter whatever their shares.
    """

    method: str
    total: Shares = field(default_factory=dict)
    total_interval: Intervals = field(default_factory=dict)
    first_order: Shares = field(default_factory=dict)
    first_order_interval: Intervals = field(default_factory=dict)
    slopes: Shares = field(default_factory=dict)  # At a point: in the user's units.
    quality: float | None = None
    evaluations: int = 0
    reason: str | None = None
    notes: tuple[str, ...] = ()
    crash_inputs: tuple[str, ...] = ()

    @property
    def ranking(self) -> list[str]:
        """Input names, the most influential first."""
        return sorted(self.total, key=lambda name: -self.total[name])

    @property
    def summary(self) -> str:
        crashes = ""
        if self.crash_inputs:
            crashes = f" Whether a run fails depends on {', '.join(self.crash_inputs)}."
        if not self.ranking:
            return f"No ranking. {self.reason}{crashes}"
        return f"{listed(self)}, by their share in the variation.{crashes}"

    def to_dict(self) -> dict[str, Any]:
        """Plain values for JSON."""
        return result_dict(self, ranking=self.ranking, **asdict(self))

    def __repr__(self) -> str:
        lines = [f"Sensitivity by {self.method}", *filter(None, [self.reason])]
        for name in self.ranking:
            ends = (
                " ({:.3f} to {:.3f})".format(*self.total_interval[name])
                if self.total_interval
                else ""
            )
            lines.append(f"{name}: {self.total[name]:.3f}{ends}")
        return "\n  ".join([*lines, *self.notes])


def listed(found: Sensitivity) -> str:
    named, others = found.ranking[:_MOST_NAMED], found.ranking[_MOST_NAMED:]
    shares = ", ".join(f"{name} ({percent(found.total[name])})" for name in named)
    return f"{shares}, then {len(others)} more" if others else shares


def unless_poor(found: Sensitivity, remedy: str) -> Sensitivity:
    if found.quality is None or found.quality >= POOR_MODEL:
        return found
    reason = (
        f"The best model predicts only {max(found.quality, 0):.0%} of the variation in runs that "
        f"it has not seen, which is too little to rank the inputs. That takes {remedy}."
    )
    return Sensitivity(found.method, quality=found.quality, reason=reason)


def from_estimate(names: tuple[str, ...], estimate: Estimate) -> Sensitivity:
    def row(index: int) -> tuple[Shares, Intervals]:
        if np.isnan(estimate.value[index]).any():
            return {}, {}
        ends = zip(estimate.low[index].tolist(), estimate.high[index].tolist(), strict=True)
        return by_name(names, estimate.value[index]), dict(zip(names, ends, strict=True))

    return Sensitivity(estimate.method, *row(1), *row(0), quality=estimate.quality)


def by_name(names: tuple[str, ...], values: Floats) -> Shares:
    return dict(zip(names, values.tolist(), strict=True))
