"""What the features indicate, in plain words, and no more than the sample supports."""

from landform.analysis.baselines import Evidence
from landform.analysis.findings.finding import UNKNOWN, Finding
from landform.analysis.findings.shape import curvature, interaction, trend
from landform.analysis.findings.terrain import funnels, plateaus, ruggedness
from landform.analysis.findings.values import extremes, repeatability
from landform.analysis.repeats import Noise
from landform.arrays import Floats, is_rounding_only

__all__ = ["UNKNOWN", "Finding", "interpret"]

_TOPICS = (trend, curvature, interaction, ruggedness, funnels, plateaus)


def interpret(
    evidence: Evidence, noise: Noise | None, objective: str, y: Floats, maximize: bool
) -> tuple[Finding, ...]:
    """One finding for each topic whose features were selected."""
    if is_rounding_only(y):
        text = f"{objective} is the same at all {evidence.n:,} points"
        verdict = "Completely flat"
        if y.min() < y.max():
            verdict, text = "Flat, up to rounding", f"{text}, but for its last digits"
        found = [Finding("Plateaus", verdict, f"{text}, so it has no shape here.", {})]
    else:
        every = [
            *(topic(evidence, objective) for topic in _TOPICS),
            extremes(evidence, objective, y, maximize),
        ]
        found = [finding for finding in every if finding]
    return (*found, repeatability(noise, objective)) if noise else tuple(found)
