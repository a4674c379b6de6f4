"""Wording that the terminal and the page share."""

import math
from collections.abc import Iterable

from rich.table import Table
from rich.text import Text

from landform.errors import printable
from landform.feedback import Sensitivity
from landform.studies.analysis import Analysis
from landform.studies.atlas import Atlas
from landform.studies.findings.finding import percent

MATCHES_SHOWN = 3


def plain(text: str, style: str = "") -> Text:
    """Users' names stay text: neither Rich markup nor terminal escapes take effect."""
    return Text(printable(text), style, overflow="fold")


def labelled(lines: Iterable[tuple[str, str]]) -> Table:
    """Labels and their texts, in two columns."""
    view = Table.grid(padding=(0, 2))
    view.add_column(no_wrap=True)
    for label, text in lines:
        view.add_row(plain(label, "bold"), plain(text))
    return view


def settings(point: Iterable[tuple[str, float | str]], digits: int = 6) -> str:
    """A point as "name = value, ..."."""
    return ", ".join(
        f"{name} = {value if isinstance(value, str) else figure(value, digits)}"
        for name, value in point
    )


def figure(value: float | None, digits: int = 4) -> str:
    """A number for reading, in plain digits up to a billion."""
    if value is None or math.isnan(value):
        return "undefined"
    return f"{value:.0f}" if 10**digits <= abs(value) < 1e9 else f"{value:.{digits}g}"


def plus_minus(error: float | None) -> str:
    return "" if error is None or math.isnan(error) else f"± {figure(error, 2)}"


def atlas_summary(atlas: Atlas) -> str:
    """Whether a known function is near, and how far that can be trusted."""
    if atlas.reason:
        return f"No comparison with the BBOB test functions. {atlas.reason}"
    nearest = atlas.matches[0]
    if not atlas.near:
        return (
            "None of the 24 BBOB test functions is near, so results on them may not carry over. "
            f"The least distant is f{nearest.function}, {nearest.name}, at {nearest.distance:.1f}, "
            "where a function's own variants lie within about 1."
        )
    return (
        "These BBOB test functions look most alike on the same points. A function's own variants "
        f"lie within a distance of about 1, and these points tell {percent(atlas.accuracy or 0)} "
        "of such variants apart."
    )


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


def best_point(analysis: Analysis) -> str:
    point, value = analysis.best
    return f"{analysis.table.objective} = {figure(value, 6)} at {settings(point.items())}"


def overview(analysis: Analysis) -> list[tuple[str, str]]:
    """Which columns were used as what, and the best point, as (label, text)."""
    table = analysis.table
    direction = "higher" if analysis.maximize else "lower"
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
        (
            "Further runs",
            ", ".join(
                f"{runs:,} for {group}" for group, runs in analysis.features.evaluations.items()
            ),
        ),
        ("Best point", best_point(analysis)),
    ]
    return [line for line in lines if line[1]] + [("Note", note) for note in analysis.notes]
