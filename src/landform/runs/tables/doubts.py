"""Where the columns' roles are unclear: a question, with the options that answer it."""

import shlex

import numpy as np

from landform.errors import InputError
from landform.runs.tables import outputs
from landform.runs.tables.bookkeeping import once_counted_rows
from landform.runs.tables.categories import why_not_categories
from landform.runs.tables.failures import Status
from landform.runs.tables.inactive import blanks
from landform.runs.tables.names import (
    is_statistic,
    is_unnamed,
    listed,
    names_a_counter,
    names_an_output,
    numbered_inputs,
    relatives,
)
from landform.runs.tables.request import Case
from landform.runs.tables.tools import matching


class RolesError(InputError):
    """The roles are unclear. With these command-line `options` added, the table can be read."""

    options: tuple[str, ...] = ()


def settle_inputs(
    case: Case,
    kept: list[str],
    others: list[str],
    objective: str,
    known: list[str],
) -> outputs.Determined:
    """Ask for --inputs where one of the `others` may be a second output, or no input at all."""
    tool, columns, is_named = case.tool, case.columns, case.request.objective is not None
    if tool and (tool.marks_inputs or matching(f"{tool.objective}|{tool.outputs}", kept)):
        return outputs.Determined([], [])
    texts = text_doubts(case, kept, objective)
    usable = [name for name in others if name not in texts]
    if not usable:
        raise about_text(case, texts, [], objective)
    order = [
        name for name in kept if name not in (*case.declared, *texts, *known) or name == objective
    ]
    plain_names = [name for name in order if name != objective]
    named = [
        name for name in plain_names if not columns[name].is_text and names_an_output(name, order)
    ]
    family = relatives(objective, plain_names)
    position = order.index(objective)
    later = order[position + 1 :] if position and objective not in known else []
    unclear = _unclear(case, order, objective)
    before = [name for name in usable if name not in (*later, *unclear)] or usable
    # Numbered inputs stay inputs, however they move together along an optimizer's path.
    sure = numbered_inputs(before, objective) if case.has_header or case.is_array else set()
    found = outputs.by_values(case.only(before), sure)
    is_settled = (
        is_named or case.is_array or (case.has_header and names_an_output(objective, order))
    )

    # These tools write the inputs first, so with the objective named nothing is left to ask.
    last = [*found.outputs, *later]
    is_last = before[len(before) - len(found.outputs) :] == found.outputs
    if tool and is_named and is_last and not (texts or unclear) and {*named, *family} <= {*last}:
        return found._replace(outputs=last)
    if family:
        problem = f"{listed(family)} beside {objective!r} looks like another output"
    elif named:
        problem = f"{listed(named)} is named like an output, but would be an input"
    elif later:
        problem = f"{listed(later)} comes after the objective {objective!r} and may be an output"
    elif unclear:
        problem = f"it is unclear whether {listed(unclear)} is an input"
    elif not (is_settled or tool or texts) and outputs.comes_first(case.only(order)):
        problem = f"the first column, {order[0]!r}, follows from the others, as an objective would"
        raise question(case, f"{problem}. To say so", [*usable[1:], objective], order[0])
    elif found.outputs:
        problem = f"{listed(found.outputs)} may be an output, as it follows from earlier columns"
        if found.outputs[1:]:
            problem = f"{listed(found.outputs)} may be outputs, as they follow from earlier columns"
    elif texts:
        raise about_text(case, texts, usable, objective)
    else:
        return found
    doubted = {*family, *named, *later, *found.outputs}
    if not is_named and objective not in known:
        # Suggest the likelier objective: y rather than y_std, or than the seconds that follow it.
        plainer = family if is_statistic(objective) else []
        clear = [name for name in reversed(order) if name not in unclear]
        graded = [
            name
            for name in (objective, *found.outputs[::-1])
            if name in clear and len(np.unique(columns[name].values)) > 2
        ]
        objective = [*(plainer if family else named), *graded, *clear, objective][0]
    rest = [name for name in kept if name not in (*texts, *known) or name == objective]
    before = rest[: rest.index(objective)] or rest[1:]
    inputs = [name for name in before if name not in {*doubted, *unclear}] or before
    raise question(case, f"{problem}. To say which columns are inputs", inputs, objective)


def may_be_verdict(case: Case, status: Status, objective: str) -> bool:
    """Whether runs that "failed" have the supposed objective, as they would have an input."""
    names, values = list(case.columns), case.columns[objective].values[status.failed]
    if case.tool or status.column not in names[names.index(objective) :]:
        return False
    return len(np.unique(values[np.isfinite(values)])) > 1 and not names_an_output(objective, names)


def _unclear(case: Case, names: list[str], objective: str) -> list[str]:
    """Columns without a name, and those that may number the runs."""
    unclear = [
        name
        for name in names
        if is_unnamed(name)
        or (names_a_counter(name) and (case.columns[name].values % 1 == 0).all())
        if name != objective or case.request.objective is None
    ]
    others = [name for name in names if name != objective]
    if len(others) > 1 and others[0] not in unclear and once_counted_rows(case.columns[others[0]]):
        unclear.append(others[0])
    return unclear


def text_doubts(case: Case, used: list[str], objective: str) -> dict[str, str]:
    """The columns of text that are not plainly categories, and why not. A tool makes no slips."""
    later = used[used.index(objective) + 1 :] if objective in used[1:] else []
    doubts = {}
    for name, column in case.only(used).items():
        if column.is_text and name not in (objective, *case.declared) and not case.tool:
            active = (
                column.rows(np.flatnonzero(~blanks(column))) if name in case.parents else column
            )
            doubt = (
                "it comes after the objective"
                if name in later
                else why_not_categories(name, active)
            )
            if doubt:
                doubts[name] = doubt
    return doubts


def holds_text(case: Case, name: str) -> str:
    example = case.columns[name].shown(int(case.columns[name].words.argmax()))
    return f"column {name!r} holds text or dates, such as {example}, not numbers"


def about_text(case: Case, doubts: dict[str, str], usable: list[str], objective: str) -> InputError:
    first, *more = doubts
    problem = holds_text(case, first) + (f" (as does {listed(more)})" if more else "")
    problem += (
        f". It was not taken as categories, since {doubts[first]}; if it is, add --categorical "
        f"{shlex.quote(first)} (categorical= in Python)"
    )
    if not usable:
        return InputError(f"{problem}.")
    if first == list(case.columns)[-1]:
        problem += (
            ". If it is the objective, write plain numbers in it, such as 0 and 1 for a verdict"
        )
    return question(case, f"{problem}. To leave it out", usable, objective)


def question(case: Case, problem: str, inputs: list[str], objective: str) -> RolesError:
    """With all that the suggested columns need, so that the answer meets no further error."""
    options = ["--inputs", ",".join(inputs), "--objective", objective]
    used = case.only(name for name in (*inputs, objective) if case.parents.get(name) not in inputs)
    has_gaps = any(
        blanks(column).any() if column.is_text else not np.isfinite(column.values).all()
        for column in used.values()
    )
    if has_gaps and case.request.missing is None and not case.tool:
        options += ["--missing", "drop"]
    error = RolesError(
        f"{problem}, add for example {shlex.join(options)} (inputs= and objective= in Python)."
    )
    error.options = tuple(options)
    return error
