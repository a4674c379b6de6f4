"""What the page of an analysis shows."""

from typing import Any

from landform.analysis.findings import UNKNOWN
from landform.analysis.landscape import Analysis
from landform.digits import span
from landform.ela.catalogue import GROUPS
from landform.report import analysis_plots, effect_plots
from landform.report.analysis import (
    MATCHES_SHOWN,
    answers,
    atlas_summary,
    best_settings,
    influence_summary,
    small_print,
)
from landform.report.header import Subject, direction, subject_of
from landform.report.landscape_plots import basin_images, of_atlas
from landform.report.wording import plus_minus


def subject(analysis: Analysis) -> Subject:
    table = analysis.table
    return subject_of(table.space, direction(table.objective, analysis.maximize), table.limits)


def context(analysis: Analysis, *, with_runs: bool = True) -> dict[str, Any]:
    meanings = {
        f"{group}.{feature.name}": feature.meaning.replace("`", "")
        for group, options in analysis.features.options.items()
        for feature in GROUPS[group].listed(options)
    }
    atlas, ranked = analysis.atlas, analysis.sensitivity
    return {
        "analysis": analysis,
        "objective": analysis.table.objective,
        "subject": subject(analysis),
        "overview": answers(analysis) + small_print(analysis),
        "best": best_settings(analysis),
        "extent": span(analysis.y.min(), analysis.y.max(), 6),
        "intervals": {
            name: f"{100 * low:.0f} to {100 * high:.0f}%"
            for name, (low, high) in (ranked.total_interval if ranked else {}).items()
        },
        "plots": (analysis_plots.draw(analysis) if with_runs else {}) | effect_plots.draw(analysis),
        "influence": ranked and influence_summary(ranked),
        "atlas_summary": atlas_summary(atlas),
        "atlas_image": atlas.matches and of_atlas(atlas),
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
