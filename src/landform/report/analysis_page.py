"""What the page of an analysis shows."""

from typing import Any

from landform.analysis.findings import UNKNOWN
from landform.analysis.landscape import Analysis
from landform.ela.catalogue import GROUPS
from landform.report import analysis_plots, effect_plots
from landform.report.analysis import MATCHES_SHOWN, atlas_summary, influence_summary, overview
from landform.report.landscape_plots import atlas_image, basin_images
from landform.report.wording import plus_minus


def context(analysis: Analysis) -> dict[str, Any]:
    meanings = {
        f"{group}.{feature.name}": feature.meaning.replace("`", "")
        for group, options in analysis.features.options.items()
        for feature in GROUPS[group].listed(options)
    }
    atlas = analysis.atlas
    return {
        "analysis": analysis,
        "objective": analysis.table.objective,
        "overview": overview(analysis),
        "plots": analysis_plots.draw(analysis) | effect_plots.draw(analysis),
        "influence": analysis.sensitivity and influence_summary(analysis.sensitivity),
        "atlas_summary": atlas_summary(atlas),
        "atlas_image": atlas.matches and atlas_image(atlas),
        "matches": atlas.near[:MATCHES_SHOWN],
        "basins": basin_images(analysis),
        "meanings": meanings,
        "errors": {
            name: plus_minus(analysis.uncertainty.error.get(name)) for name in analysis.features
        },
        "by_size": [
            name
            for name, shift in analysis.uncertainty.shift.items()
            if abs(shift) > 2 * analysis.uncertainty.error[name] + 1e-9
        ],
        "unknown": UNKNOWN,
    }
