"""One statement about a landscape, and the wording that all of them share."""

import math
from collections.abc import Mapping
from dataclasses import dataclass

from landform.analysis.baselines import Evidence

UNKNOWN = "Cannot tell"


@dataclass(frozen=True)
class Finding:
    """A short `verdict` on a `topic`, its `explanation`, and the `numbers` behind it by name."""

    topic: str
    verdict: str
    explanation: str
    numbers: Mapping[str, float]


def cited(evidence: Evidence, *names: str) -> dict[str, float]:
    values = {name: evidence.features.get(name, math.nan) for name in names}
    return {name: value for name, value in values.items() if math.isfinite(value)}


def too_few(topic: str, evidence: Evidence, needed: int) -> Finding:
    text = f"This needs at least {needed:,} distinct points, and there are {evidence.n:,}."
    return Finding(topic, UNKNOWN, text, {})


def judged(evidence: Evidence, objective: str) -> str:
    return f"the {evidence.scale} of {objective}" if evidence.scale else objective
