"""Wording that the terminal and the page share."""

import math

from landform.study import Analysis


def figure(value: float, digits: int = 4) -> str:
    """A number for reading, in plain digits up to a billion."""
    if math.isnan(value):
        return "undefined"
    return f"{value:.0f}" if 10**digits <= abs(value) < 1e9 else f"{value:.{digits}g}"


def overview(analysis: Analysis) -> list[tuple[str, str]]:
    """Which columns were used as what, and the best point, as (label, text)."""
    table, (point, value) = analysis.table, analysis.best
    direction = "higher" if analysis.maximize else "lower"
    settings = ", ".join(f"{name} = {figure(setting, 6)}" for name, setting in point.items())
    lines = [
        ("Objective", f"{table.objective} ({direction} is better)"),
        ("Inputs", ", ".join(table.inputs)),
        ("Not used", ", ".join(f"{name} ({why})" for name, why in table.unused.items())),
        ("Runs", f"{table.rows:,} rows read, {len(analysis.y):,} distinct points used"),
        ("Best point", f"{table.objective} = {figure(value, 6)} at {settings}"),
    ]
    return [line for line in lines if line[1]] + [("Note", note) for note in analysis.notes]
