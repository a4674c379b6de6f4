"""The best design in words, for the terminal and the page."""

from typing import NamedTuple

import numpy as np
from rich.console import Console
from rich.table import Table

from landform.digits import figure, span
from landform.optimization import LimitCheck, Optimum
from landform.report.wording import labelled, plain


class InputRow(NamedTuple):
    name: str
    value: str
    leeway: str
    below: str = ""
    above: str = ""


def overview(found: Optimum) -> list[tuple[str, str]]:
    """What was found and from what, as (label, text)."""
    crashed, passed = len(found.runs.failed), int(found.passed.sum())
    runs = f"{len(found.runs):,}, of which {passed:,} {'pass' if found.limits else 'count'}"
    if passed == len(found.runs) - crashed and not found.limits:
        runs = f"{len(found.runs):,}"
    outputs = ", ".join(f"{name} = {found.shown(name, y)}" for name, y in found.outputs.items())
    codes = found.runs.codes
    repeats = ((codes == codes[found.row]).all(axis=1) & ~np.isnan(found.runs.y).all(axis=1)).sum()
    lines = [
        ("Outputs", outputs + (f" (the mean of {repeats:,} runs)" if repeats > 1 else "")),
        *(("Limit", f"{check.text}: {verdict(check)}") for check in found.limits),
        ("Runs", runs + (f"; {crashed:,} gave no answer" if crashed else "")),
        ("Outlook", found.advice),
    ]
    return lines + [("Note", note) for note in found.notes]


def verdict(check: LimitCheck) -> str:
    gap = figure(abs(check.value - check.limit), 2)
    if not check.passes:
        return f"broken, by {gap}"
    return f"binds, with {gap} to spare" if check.binds else f"met, with {gap} to spare"


def input_rows(found: Optimum) -> list[InputRow]:
    """Each input's value, and how far it may move."""
    rows, space, codes = [], found.runs.space, found.runs.codes[found.row]
    for name, value in (space.by_name(codes) if found.is_on_edge else space.shown(codes)).items():
        shown = str(value)
        if room := found.tolerances.get(name):
            leeway = "no other value" if room.low == room.high else span(room.low, room.high)
            rows.append(InputRow(name, shown, leeway, room.low_cause, room.high_cause))
        elif name in found.alternatives:
            others = ", ".join(map(str, found.alternatives[name]))
            rows.append(InputRow(name, shown, f"also {others}" if others else "no other option"))
        else:
            rows.append(InputRow(name, shown, "held at its median" if name in found.held else ""))
    return rows


def print_optimum(found: Optimum, console: Console | None = None) -> None:
    """The summary, the limits, and how far each input may move."""
    table = Table(box=None, pad_edge=False)
    headings = ["Input", "Value", "May be", "Below that", "Above that"]
    if not found.tolerances:
        headings = headings[: 3 if found.alternatives or found.held else 2]
    for heading in headings:
        table.add_column(heading, overflow="fold")
    for row in input_rows(found):
        table.add_row(*map(plain, row[: len(headings)]))
    parts = plain(found.summary, "bold"), "", labelled(overview(found)), "", table
    (console or Console()).print(*parts)
