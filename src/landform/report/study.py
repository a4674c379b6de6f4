"""What a study learned, in words, for the terminal and the page."""

from typing import NamedTuple

from rich.console import Console

from landform.report.analysis import best_point
from landform.report.wording import labelled, plain
from landform.studies.findings import UNKNOWN
from landform.studies.findings.finding import percent
from landform.studies.whole import Study

_MOST_NAMED = 5


class Lesson(NamedTuple):
    """`anchor` is the part of the page that has the evidence."""

    topic: str
    text: str
    anchor: str | None


def spending(found: Study) -> str:
    sampled, searched = found.analysis.table.rows, found.runs["boundary"]
    along = f", and {searched:,} in search of where it fails" if searched else ""
    return f"{sampled:,} runs spread over the inputs' ranges{along}."


def lessons(found: Study) -> list[Lesson]:
    analysis = found.analysis
    told = [each.verdict for each in analysis.findings if each.verdict != UNKNOWN]
    learned = [
        Lesson("What matters", _influence(found), "landscape"),
        Lesson("Shape", ". ".join(told or ["Too few runs to tell"]) + ".", "landscape"),
    ]
    if not any(each.rule.verdicts for each in found.boundaries):
        learned.append(Lesson("Best sampled run", f"{best_point(analysis)}.", "landscape"))
    for at, each in enumerate(found.boundaries):
        rule = f"It fails where {each.rule}. " * each.observations.has_both_sides
        learned.append(Lesson("Where it fails", rule + each.summary, f"boundary-{at + 1}"))
    if found.twin:
        learned.append(Lesson("Twin", found.twin.report.summary, "twin"))
    return learned + [Lesson(f"No {part}", why, None) for part, why in found.skipped.items()]


def _influence(found: Study) -> str:
    ranked = found.sensitivity
    if not ranked or not ranked.ranking:
        return f"No ranking. {ranked and ranked.reason}"
    named, others = ranked.ranking[:_MOST_NAMED], ranked.ranking[_MOST_NAMED:]
    shares = ", ".join(f"{name} ({percent(ranked.total[name])})" for name in named)
    rest = f", then {len(others)} more" if others else ""
    return f"{shares}{rest}, by their share in the variation of {found.analysis.table.objective}."


def print_study(found: Study, console: Console) -> None:
    lines = [("Runs", spending(found)), *(lesson[:2] for lesson in lessons(found))]
    console.print(plain(found.problem, "bold"))
    console.print(labelled(lines + [("Note", note) for note in found.analysis.notes]))
