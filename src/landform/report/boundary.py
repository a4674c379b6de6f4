"""A boundary map in words, for the terminal and the page."""

import math
from typing import Any

from rich.console import Console

from landform.boundary import BoundaryMap, Cause, Pair
from landform.boundary.wording import change, share, whole
from landform.digits import beside, figures
from landform.report import wording
from landform.report.wording import labelled, plain
from landform.result import percent

_MOST_REGIONS = 5  # Tuned.
_MOST_NAMED = 5  # Tuned.
_WORTH_NAMING = 0.05  # Tuned. Of an input, against the one that decides most.


def fails_when(found: BoundaryMap) -> str:
    return f"{found.limits}{', or a run gives no answer' if found.crash_zone else ''}"


def overview(found: BoundaryMap) -> list[tuple[str, str]]:
    """What was mapped and from what, as (label, text)."""
    answers = found.limits.margins(found.y).min(axis=1)
    fail, passes = (answers <= 0).sum(), (answers > 0).sum()
    runs = f"{len(answers):,}: {fail:,} failing, {passes:,} passing"
    if silent := len(answers) - fail - passes:
        runs += f", and {silent:,} without an answer"
    lines = [("Runs", runs)]
    if found.observations.has_both_sides and not found.rough:
        lines.append(("Accuracy", accuracy(found)))
    if found.change:
        lines.append(("Change", change(found.change, found.cube)))
    return lines + [("Note", note) for note in found.notes]


def accuracy(found: BoundaryMap) -> str:
    wrong = f"about {share(found.error, 1)}" if found.error >= 1e-5 else "under 0.001%"
    return f"The map is probably wrong on {wrong} of {whole(found.cube)}."


def reasons(found: BoundaryMap) -> list[tuple[str, str]]:
    """Where it fails, and in which way, as (label, text)."""
    if not found.rules:
        return []
    lines = [("Decided by", deciding(found))]
    if len(found.causes) == 1:
        return [*lines, ("Where", "\n".join(f"{rule.text}." for rule in found.rules))]
    return lines + [(title(cause), _told(found, cause)) for cause in found.causes]


def deciding(found: BoundaryMap) -> str:
    total, ranking = found.sensitivity.total, found.sensitivity.ranking
    named = [name for name in ranking if total[name] >= _WORTH_NAMING * total[ranking[0]]]
    listed = ", ".join(f"{name} ({percent(total[name])})" for name in named[:_MOST_NAMED])
    if more := len(named[_MOST_NAMED:]):
        return f"{listed}, and {more} more."
    return (
        f"{listed}. The others hardly matter."
        if len(named) < len(found.cube.space.free)
        else f"{listed}."
    )


def title(cause: Cause) -> str:
    return cause.name if cause.output else cause.name.capitalize()


def _told(found: BoundaryMap, cause: Cause) -> str:
    if not cause.rules:
        return "Broken too seldom to map." if cause.runs else "No run broke it."
    places = [
        f"With {rule.where}, it happens in {percent(rule.precision)} of the cases. That is "
        f"{percent(rule.coverage)} of the times it does."
        for rule in cause.rules
    ]
    return "\n".join([f"In {share(cause.volume, 2)} of {whole(found.cube)}.", *places])


def answers(found: BoundaryMap) -> list[tuple[str, str]]:
    return [("Fails when", fails_when(found)), *reasons(found), *overview(found)]


def settings(found: BoundaryMap, x: Any, least: int = 4) -> dict[str, str]:
    space = found.cube.space
    return space.shown(space.rows("x", x), least)


def answer(found: BoundaryMap, pair: Pair, value: float) -> str:
    if math.isnan(value):
        return "no answer"
    if found.limits.verdicts:
        return str(bool(value)).lower()
    limits = [side.threshold for side in found.limits.sides if side.output == pair.output]
    return beside(value, limits, 7)


def compared(found: BoundaryMap, pair: Pair) -> list[tuple[str, str, str]]:
    """Each input and then the output, as (name, in the run that fails, in the run that passes)."""
    space, runs = found.cube.space, (pair.failing, pair.passing)
    failing, passing = (space.by_name(space.rows("x", x)) for x in runs)
    shown, rows = [settings(found, x, 7) for x in runs], []
    for name in found.inputs:
        texts = [each[name] for each in shown]
        if texts[0] == texts[1] and failing[name] != passing[name]:
            texts = figures([failing[name], passing[name]], 7)
        rows.append((name, texts[0], texts[1]))
    outcomes = (answer(found, pair, y) for y in (pair.failing_answer, pair.passing_answer))
    return [*rows, (pair.output, next(outcomes), next(outcomes))]


def _run(found: BoundaryMap, pair: Pair, side: int) -> str:
    *inputs, (output, value) = [(row[0], row[side]) for row in compared(found, pair)]
    is_number = not found.limits.verdicts and value != "no answer"
    return f"{wording.settings(inputs)} → {f'{output} = ' if is_number else ''}{value}"


def print_boundary(found: BoundaryMap, console: Console | None = None) -> None:
    """The summary, the reasons, and real runs on both sides for the largest regions."""
    lines = reasons(found)
    for number, region in enumerate(found.regions[:_MOST_REGIONS], 1):
        if len(found.regions) > 1:
            where = f", mostly where {region.rule.where}" if region.rule else ""
            lines.append(
                (f"Region {number}", f"{share(region.volume)} of {whole(found.cube)}{where}")
            )
        if region.example:
            lines.append(("A run that fails", _run(found, region.example, 1)))
            lines.append(("Nearest pass", _run(found, region.example, 2)))
    if others := len(found.regions[_MOST_REGIONS:]):
        lines.append(("Other regions", f"{others} smaller"))
    lines += [("Fails when", fails_when(found)), *overview(found)]
    (console or Console()).print(plain(found.summary, "bold"), "", labelled(lines))
