"""A study's answers in plain words, for the terminal, the page and a notebook."""

import shlex
from pathlib import Path
from typing import NamedTuple

from rich.console import Console
from rich.table import Table

from landform.analysis.study import LEAST_BUDGET, Study
from landform.boundary import BoundaryMap, Cause
from landform.boundary.wording import share, whole
from landform.labels import first_few
from landform.optimization import Optimum
from landform.ranking import Sensitivity
from landform.reliability import Reliability
from landform.report import boundary, reliability
from landform.report.optimization import verdict
from landform.report.wording import plain
from landform.result import percent
from landform.runs.tables.categories import describe

_MOST_RULES = 3  # Tuned.
_MOST_CAUSES = 4  # Tuned.
_MOST_RANKED = 4  # Tuned.
_MATTERS = 0.05  # Tuned. The least share of an input that is named.
_ASKED = 8  # Tuned. The size of a batch for a laboratory.
_SPENT_ON = {
    "sample": "as a sample",
    "reliability": "for the probability",
    "boundary": "to map the failures",
    "optimize": "for the best design",
    "told": "made elsewhere",
}
_MISSING = {"boundary": "No map", "optimum": "No best design", "twin": "No twin"}


class Answer(NamedTuple):
    """Any `command` would sharpen it. `anchor` is the part of the page that has the evidence."""

    topic: str
    text: str
    certainty: str
    command: tuple[str, ...]
    anchor: str


def spending(found: Study) -> str:
    order = [*_SPENT_ON, *found.runs]
    parts = [
        f"{found.runs[job]:,} {_SPENT_ON.get(job, f'for {job}')}"
        for job in sorted(found.runs, key=order.index)
        if found.runs[job]
    ]
    return f"{found.evaluations:,} runs: {', '.join(parts)}."


def answers(found: Study) -> list[Answer]:
    told = []
    if found.reliability:
        told.append(_how_likely(found, found.reliability))
    if found.combined:
        told.append(_where(found, found.combined))
    elif found.reliability and found.reliability.modes:
        told.append(_likeliest(found, found.reliability))
    if found.optimum:
        told.append(_best(found, found.optimum))
    return told + ([_what_matters(found)] if found.rankings else [])


def further(found: Study) -> list[tuple[str, str]]:
    """What follows the answers, as (label, text)."""
    lines = [("Landscape", f"Of {found.analysis.table.objective}: {found.analysis.summary}")]
    # How the features treat choices and fixed inputs does not bear on the answers.
    table, features = found.analysis.table, found.analysis.features
    apart = {*features.notes, *(describe(*each) for each in table.categories.items())}
    lines += [("Note on the landscape", note) for note in found.analysis.notes if note not in apart]
    missing = [(_MISSING[part], why) for part, why in found.skipped.items() if part != "twin"]
    return lines + missing + twin_lines(found)


def twin_lines(found: Study) -> list[tuple[str, str]]:
    if found.twin:
        return [("Twin", found.twin.report.summary)]
    return [(_MISSING["twin"], found.skipped["twin"])] if "twin" in found.skipped else []


def _where(study: Study, found: BoundaryMap) -> Answer:
    command = _command(study, "boundary")
    if not found.observations.has_both_sides or not found.rules:
        unsure = "A region that lies between the runs cannot be ruled out."
        return Answer("Where it fails", found.summary, unsure, command, "boundary")
    cases, (low, high) = whole(found.cube), found.volume_interval
    lines = [f"A case, one setting of all inputs, fails when {boundary.fails_when(found)}."]
    if not study.reliability:  # That has the same figure, and works it out better.
        lines.append(f"{share(found.volume).capitalize()} of {cases} fail.")
    causes = [cause for cause in found.causes if cause.rules][:_MOST_CAUSES]
    if len(causes) > 1:
        lines += [_cause(cause) for cause in causes]
    else:
        lines += [
            f"With {rule.where}, {percent(rule.precision)} fail "
            f"({percent(rule.coverage)} of all failures)."
            for rule in found.rules[:_MOST_RULES]
        ]
    lines.append(f"Decided by {boundary.deciding(found)}")
    if example := found.regions and found.regions[0].example:
        *inputs, (output, value, _) = boundary.compared(found, example)
        point = _by_rank({name: failing for name, failing, _ in inputs}, found.sensitivity.ranking)
        is_number = not found.limits.verdicts and value != "no answer"
        lines.append(
            f"A run that fails: {point}{f' gave {output} = {value}' if is_number else ''}."
        )
    sure = boundary.accuracy(found)
    if found.rough:
        sure = f"Only a rough guess, not to be relied on. {sure}"
    if not study.reliability:
        sure += f" From {share(low)} to {share(high)} fail (95% interval)."
    return Answer("Where it fails", "\n".join(lines), sure, command, "boundary")


def _cause(cause: Cause) -> str:
    rule = cause.rules[0]
    return (
        f"{boundary.title(cause)} in {share(cause.volume, 2)} of cases; in "
        f"{percent(rule.precision)} of those with {rule.where}."
    )


def _by_rank(point: dict[str, str], ranking: list[str]) -> str:
    """Of many inputs, only the first few are named, so those that matter come first."""
    return first_few([f"{name} = {point[name]}" for name in dict.fromkeys([*ranking, *point])])


def _how_likely(study: Study, found: Reliability) -> Answer:
    text, space = f"A case fails when {found.limits}.", found.runs.space
    if found.failure_seen and found.probability < 0.1:
        text += f" That happens in about {reliability.odds(found.probability)}."
    text += f" {found.summary}"
    if even := [space.labels[at] for at in space.free if at not in space.distributed]:
        text += f" It takes every allowed value of {first_few(even)} to be equally likely."
    sure = "The interval is still wide, or a way to fail may be missing."
    if found.converged:
        sure = f"To within {found.tolerance:.0%}. A search found no further way to fail."
    elif not found.failure_seen:
        sure = "A small pocket of failure between the runs cannot be ruled out."
    if mapped := study.combined:
        low, high = mapped.volume_interval
        if low > found.interval[1] + found.crash_interval[1] or high < found.interval[0]:
            sure = (
                f"Not sure: the map's own model puts it at {share(low)} to {share(high)}, so the "
                "runs do not settle it yet."
            )
    return Answer("How likely", text, sure, _reliability_command(study, found), "reliability")


def _reliability_command(study: Study, found: Reliability) -> tuple[str, ...]:
    tighter = ("--tolerance", f"{found.tolerance / 2:g}") if found.converged else ()
    return _command(study, "reliability", *tighter)


def _likeliest(study: Study, found: Reliability) -> Answer:
    lines = [
        f"{mode.limit} ({percent(mode.share)} of all failures) is likeliest at "
        f"{_by_rank(reliability.case(found, mode), list(found.importance))}."
        for mode in found.modes[:_MOST_RULES]
    ]
    named = [f"{name} ({percent(s)})" for name, s in found.importance.items() if s >= _MATTERS]
    lines.append(f"It comes from the scatter of {first_few(named) or 'many inputs alike'}.")
    sure = "These cases are the model's, and were not run themselves."
    command = _reliability_command(study, found)
    return Answer("Where it fails", "\n".join(lines), sure, command, "reliability")


def _best(study: Study, found: Optimum) -> Answer:
    lines = [found.summary]
    if held_back := [f"{each.text} {verdict(each)}" for each in found.limits if each.binds]:
        lines.append(f"{'; '.join(held_back)}.")
    if found.held and found.limits and found.feasible:
        lines.append(
            f"That holds with {first_few(list(found.held))} at the median. At other values it may "
            "fail, and about half of the time if it lies on a limit."
        )
    sure = f"{'It is a model of noisy runs' if found.noise else 'It was run'}. {found.advice}"
    return Answer("Best design", "\n".join(lines), sure, _command(study, "optimize"), "design")


def _what_matters(study: Study) -> Answer:
    lines = [f"For {output}: {_ranked(found)}" for output, found in study.rankings.items()]
    qualities = [found.quality or 0.0 for found in study.rankings.values() if found.ranking]
    sure = "More runs may show it."
    if qualities:
        sure = (
            "These are shares of its variation, with 95% intervals; they overlap where inputs act "
            f"together. Their model predicts {percent(min(qualities))} of that variation."
        )
    return Answer("What matters", "\n".join(lines), sure, _command(study, "study"), "landscape")


def _ranked(found: Sensitivity) -> str:
    if not found.ranking:
        return found.summary
    named = [name for name in found.ranking[:_MOST_RANKED] if found.total[name] >= _MATTERS]
    named = named or found.ranking[:1]
    parts = []
    for name in named:
        low, high = found.total_interval[name]
        parts.append(f"{name} {percent(found.total[name])} ({100 * low:.0f} to {100 * high:.0f}%)")
    text = f"{', '.join(parts)}."
    if others := found.ranking[len(named) :]:
        text += f" No other input has more than {max(found.total[others[0]], 0.01):.0%}."
    if found.crash_inputs:
        text += f" Whether a run gives an answer depends on {first_few(found.crash_inputs)}."
    return text


def _command(study: Study, job: str, *options: str) -> tuple[str, ...]:
    """It doubles the runs in all. A job's own budget counts only the runs made for it."""
    setup = study.setup
    if setup.is_exhausted:
        return ()
    if setup.is_elsewhere:
        job = "sample" if job == "study" else job
        words = ["ask", _path(setup.path), job, "--n", str(_ASKED), "--out", "next.csv"]
    else:
        budget = study.runs.get(job, 0) + study.evaluations
        if job == "study":
            budget = max(2 * study.evaluations, LEAST_BUDGET)
        words = [job, _path(setup.path), "--budget", str(budget), *options]
    if setup.objective and job in ("study", "optimize"):
        words += ["--objective", setup.objective]
    if setup.seed:
        words += ["--seed", str(setup.seed)]
    if setup.journal and setup.journal != setup.path.with_suffix(".journal"):
        words += ["--journal", _path(setup.journal)]
    return "landform", *words


def sharpening(study: Study) -> str:
    """What any of its commands costs."""
    runs = _ASKED if study.setup.is_elsewhere else study.evaluations
    return f"To sharpen it with up to {runs:,} more runs"


def _path(path: Path) -> str:
    return str(path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path)


def lines(found: Study) -> list[tuple[str, str]]:
    """All of it, as (label, text)."""
    told = [(each.topic, f"{each.text}\nHow sure: {each.certainty}") for each in answers(found)]
    return told + further(found)


def heading(found: Study) -> str:
    return f"{found.problem}, from {spending(found)}"


def print_study(found: Study, console: Console) -> None:
    console.print(plain(heading(found), "bold"))
    for answer in answers(found):
        console.print("", plain(answer.topic, "bold cyan"), sep="\n")
        view = Table.grid(padding=(0, 0, 0, 2), pad_edge=True)
        view.add_row(plain(answer.text))
        view.add_row(plain(f"How sure: {answer.certainty}"))
        console.print(view)
        # On one line, so that it can be copied.
        if answer.command:
            advice = f"  {sharpening(found)}: {shlex.join(answer.command)}"
            console.print(plain(advice, "dim"), soft_wrap=True)
    console.print()
    print_lines(further(found), console)


def print_lines(labelled: list[tuple[str, str]], console: Console) -> None:
    for label, text in labelled:
        console.print(plain("").append(f"{label}. ", "bold").append(plain(text)))
