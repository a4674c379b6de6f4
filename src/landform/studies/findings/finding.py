"""One statement about a landscape, and the wording that all of them share."""

import math
from collections.abc import Mapping
from dataclasses import dataclass

from landform.studies.evidence import Evidence

UNKNOWN = "Cannot tell"


@dataclass(frozen=True)
class Finding:
    """A short `verdict` on a `topic`, its `explanation`, and the `numbers` behind it by name."""

    topic: str
    verdict: str
    explanation: str
    numbers: Mapping[str, float]


def percent(share: float) -> str:
    """Never "100%" or "0%" for a share that is only close to it."""
    if 0.995 <= share < 1 - 1e-9:
        return "over 99%"
    return "under 1%" if 1e-9 < share <= 0.005 else f"{max(share, 0):.0%}"


def cited(evidence: Evidence, *names: str) -> dict[str, float]:
    values = {name: evidence.features.get(name, math.nan) for name in names}
    return {name: value for name, value in values.items() if math.isfinite(value)}


def too_few(topic: str, evidence: Evidence, needed: int) -> Finding:
    text = f"This needs at least {needed:,} distinct points, and there are {evidence.n:,}."
    return Finding(topic, UNKNOWN, text, {})
