"""What the page of an analysis shows."""

from typing import Any

from landform.ela.catalogue import GROUPS
from landform.report import plots
from landform.report.wording import influence_summary, overview
from landform.study import Analysis
from landform.study.findings import UNKNOWN


def context(analysis: Analysis) -> dict[str, Any]:
    meanings = {
        f"{group}.{feature.name}": feature.meaning.replace("`", "")
        for group, options in analysis.features.options.items()
        for feature in GROUPS[group].listed(options)
    }
    return {
        "analysis": analysis,
        "objective": analysis.table.objective,
        "overview": overview(analysis),
        "plots": plots.draw(analysis),
        "influence": analysis.sensitivity and influence_summary(analysis.sensitivity),
        "meanings": meanings,
        "unknown": UNKNOWN,
    }
