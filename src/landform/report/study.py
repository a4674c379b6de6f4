"""What a study learned, in words, for the terminal and the page."""

from typing import NamedTuple

from rich.console import Console

from landform.analysis.study import Study
from landform.report.analysis import best_point
from landform.report.boundary import reasons
from landform.report.wording import figure, labelled, plain, settings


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
    learned = [
        Lesson("What matters", _influence(found), "landscape"),
        Lesson("Shape", analysis.summary, "landscape"),
    ]
    if not found.combined:
        learned.append(Lesson("Best sampled run", f"{best_point(analysis)}.", "landscape"))
    elif found.best_passing:
        point, value = found.best_passing
        best = f"{analysis.table.objective} = {figure(value, 6)} at {settings(point.items())}."
        learned.append(
            Lesson("Best run that passes", f"{best} landform optimize looks further.", None)
        )
    if mapped := found.combined:
        rule = f"It fails where {mapped.limits}. " if mapped.observations.has_both_sides else ""
        learned.append(Lesson("How much fails", rule + mapped.summary, "boundary"))
        learned += [Lesson(topic, text, "boundary") for topic, text in reasons(mapped)]
    if found.twin:
        learned.append(Lesson("Twin", found.twin.report.summary, "twin"))
    return learned + [Lesson(f"No {part}", why, None) for part, why in found.skipped.items()]


def _influence(found: Study) -> str:
    ranked = found.sensitivity
    if not ranked or not ranked.ranking:
        return ranked.summary if ranked else "No ranking."
    return f"{ranked.summary.removesuffix('.')} of {found.analysis.table.objective}."


def print_study(found: Study, console: Console) -> None:
    lines = [("Runs", spending(found)), *(lesson[:2] for lesson in lessons(found))]
    console.print(plain(found.problem, "bold"))
    console.print(labelled(lines + [("Note", note) for note in found.analysis.notes]))
