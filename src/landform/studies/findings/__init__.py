"""What the features indicate, in plain words, and no more than the sample supports."""

from landform.runs import Floats
from landform.studies.evidence import Evidence
from landform.studies.findings.finding import UNKNOWN, Finding
from landform.studies.findings.shape import curvature, interaction, trend
from landform.studies.findings.terrain import funnels, plateaus, ruggedness
from landform.studies.findings.values import extremes, repeatability
from landform.studies.repeats import Noise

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
