"""What the features indicate, in plain words, and no more than the sample supports."""

from landform.analysis.baselines import Evidence
from landform.analysis.findings.finding import UNKNOWN, Finding
from landform.analysis.findings.shape import curvature, interaction, trend
from landform.analysis.findings.terrain import funnels, plateaus, ruggedness
from landform.analysis.findings.values import extremes, repeatability
from landform.analysis.repeats import Noise
from landform.arrays import Floats

__all__ = ["UNKNOWN", "Finding", "interpret"]

_TOPICS = (trend, curvature, interaction, ruggedness, funnels, plateaus)


def interpret(
    evidence: Evidence, noise: Noise | None, objective: str, y: Floats
) -> tuple[Finding, ...]:
    """One finding for each topic whose features were selected."""
    if evidence.tied_share == 1:
        text = f"{objective} is the same at all {evidence.n:,} points, so it has no shape here."
        found = [Finding("Plateaus", "Completely flat", text, {})]
    else:
        every = [
            *(topic(evidence, objective) for topic in _TOPICS),
            extremes(evidence, objective, y),
        ]
        found = [finding for finding in every if finding]
    return (*found, repeatability(noise, objective)) if noise else tuple(found)
