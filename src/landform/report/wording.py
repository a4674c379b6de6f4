"""Wording that the terminal and the page share."""

import math

from rich.text import Text

from landform.errors import printable
from landform.feedback import Sensitivity
from landform.study import Analysis
from landform.study.findings.finding import percent


def plain(text: str, style: str = "") -> Text:
    """Users' names stay text: neither Rich markup nor terminal escapes take effect."""
    return Text(printable(text), style, overflow="fold")


def figure(value: float | None, digits: int = 4) -> str:
    """A number for reading, in plain digits up to a billion."""
    if value is None or math.isnan(value):
        return "undefined"
    return f"{value:.0f}" if 10**digits <= abs(value) < 1e9 else f"{value:.{digits}g}"


def influence_summary(found: Sensitivity) -> str:
    """How far a ranking can be trusted, or why there is none."""
    if found.reason:
        return f"No ranking. {found.reason}"
    return " ".join(
        [
            "Each share is how much of the variation involves that input, alone or with others, "
            f"by a model ({found.method}) that predicts {percent(found.quality or 0)} of the "
            "variation in runs it has not seen.",
            *found.notes,
        ]
    )


def overview(analysis: Analysis) -> list[tuple[str, str]]:
    """Which columns were used as what, and the best point, as (label, text)."""
    table, (point, value) = analysis.table, analysis.best
    direction = "higher" if analysis.maximize else "lower"
    settings = ", ".join(f"{name} = {figure(setting, 6)}" for name, setting in point.items())
    lines = [
        ("Objective", f"{table.objective} ({direction} is better)"),
        (
            "Inputs",
            ", ".join(
                f"{name} (log scale)" if name in analysis.log_inputs else name
                for name in table.inputs
            ),
        ),
        ("Not used", ", ".join(f"{name} ({why})" for name, why in table.unused.items())),
        ("Runs", f"{table.rows:,} rows read, {len(analysis.y):,} distinct points used"),
        ("Best point", f"{table.objective} = {figure(value, 6)} at {settings}"),
    ]
    return [line for line in lines if line[1]] + [("Note", note) for note in analysis.notes]
