"""Decide which column is the objective and which are inputs, or ask the user."""

import re
import shlex
from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from landform.arrays import Missing
from landform.errors import InputError
from landform.runs.tables import outputs
from landform.runs.tables.bookkeeping import (
    CONSTANT,
    bookkeeping,
    is_constant,
    is_label,
    once_counted_rows,
)
from landform.runs.tables.categories import why_not_categories
from landform.runs.tables.failures import Status
from landform.runs.tables.inactive import blanks, find_parents
from landform.runs.tables.names import (
    find_name,
    find_names,
    is_statistic,
    is_unnamed,
    listed,
    names_a_counter,
    names_a_gain,
    names_an_output,
    numbered_inputs,
    plain,
    relatives,
)
from landform.runs.tables.numbers import Column
from landform.runs.tables.tools import Tool, matching

_COUNTS_STEPS = re.compile(r"(?:.*[ /])?(?:epochs?|steps?|iterations?)")


class RolesError(InputError):
    """The roles are in doubt. With these command-line `options` added, the table can be read."""

    options: tuple[str, ...] = ()


class Request(NamedTuple):
    """What the user says about the columns and rows, as in `read_table`."""

    objective: str | None = None
    inputs: str | Iterable[str] | None = None
    categorical: str | Iterable[str] | None = None
    missing: Missing | None = None
    maximize: bool | None = None


class Roles(NamedTuple):
    inputs: list[str]
    objective: str
    unused: dict[str, str]
    categorical: list[str]
    parents: dict[str, str]  # For an input that some runs lack, the choice that decides it.
    notes: list[str]


@dataclass(frozen=True)
class _Case:
    """What is known before any role is given."""

    columns: dict[str, Column]
    tool: Tool | None
    request: Request
    declared: list[str]
    parents: dict[str, str]
    has_header: bool
    is_array: bool  # Its last column is the objective, and the others are inputs.

    def only(self, names: Iterable[str]) -> dict[str, Column]:
        return {name: self.columns[name] for name in names}


def choose_roles(
    columns: dict[str, Column],
    request: Request,
    tool: Tool | None,
    status: Status,
    *,
    has_header: bool,
    is_array: bool,
) -> Roles:
    names = list(columns)
    named = None if request.objective is None else find_name(request.objective, names, "objective")
    chosen = None if request.inputs is None else find_names(request.inputs, names, "inputs")
    declared = find_names(request.categorical, names, "categorical") if request.categorical else []
    own = matching(tool.bookkeeping, names) if tool else []
    unused = dict.fromkeys(own, f"{tool.name}'s bookkeeping") if tool else {}
    if status.column:
        unused[status.column] = "says how the run ended"
    taken = {named, *(chosen or ()), *declared}
    rest = {name: columns[name] for name in names if name in taken or name not in unused}
    marked = matching(tool.inputs, names) if tool else []
    possible = chosen or marked or [name for name in rest if name != named]
    parents = find_parents({name: columns[name] for name in possible}, ~status.left_out)
    unused |= _idle(rest, tool, marked, set(parents), has_header)
    unused = {name: why for name, why in unused.items() if name not in taken}
    kept = [name for name in names if name not in unused]
    case = _Case(columns, tool, request, declared, parents, has_header, is_array)

    known = outputs.by_convention(tool, case.only(rest), status.failed) if tool and rest else []
    known = [name for name in known if name in kept and name not in (*(chosen or ()), *declared)]
    objective = named or _objective(case, kept, known, chosen)
    if objective in declared:
        raise InputError(f"the objective {objective!r} must be numbers, not categories")
    if columns[objective].is_text:
        raise InputError(
            f"{_holds_text(case, objective)}. Write plain numbers in it, or choose other columns."
        )
    notes: list[str] = []
    if chosen is None:
        others = [name for name in kept if name != objective and name not in known]
        if not others:
            left_out = "".join(f"; {name!r} {why}" for name, why in unused.items())
            raise InputError(f"no column is left as an input{left_out}. Name one with --inputs.")
        found = _settle(case, kept, others, objective, known)
        chosen, notes = [name for name in others if name not in found.outputs], found.notes
        unused |= dict.fromkeys([*known, *found.outputs], "another output")
    elif objective in chosen:
        raise InputError(f"{objective!r} cannot be both an input and the objective")
    elif doubts := _text_doubts(case, chosen, objective):
        raise _about_text(case, doubts, [name for name in chosen if name not in doubts], objective)
    if not named and (rivals := _rivals(case, known))[1:]:
        problem = f"the objective could be any of {listed(rivals)}. To say which"
        raise _question(case, problem, chosen, objective)
    if not named and _may_be_verdict(case, status, objective):
        problem = (
            f"{status.column!r} may be the objective; if so, write 0 and 1 in it. To leave out the "
            "rows that it calls failed"
        )
        raise _question(case, problem, chosen, objective)
    used = {objective, *chosen}
    return Roles(
        chosen,
        objective,
        {name: unused.get(name, "not in --inputs") for name in names if name not in used},
        [name for name in chosen if name in declared or columns[name].is_text],
        {name: parent for name, parent in parents.items() if name in chosen},
        notes,
    )


def _idle(
    columns: dict[str, Column],
    tool: Tool | None,
    marked: list[str],
    inactive: set[str],
    has_header: bool,
) -> dict[str, str]:
    """Columns that can be neither an input nor the objective, and why."""
    found = bookkeeping(columns, inactive, has_header)
    if tool is None:
        return found
    # What the tool calls an input or its objective is one, whatever its name.
    for name in (*marked, *matching(f"{tool.objective}|{tool.outputs}", list(columns))):
        column = columns.get(name)
        if column and not column.is_empty and not is_label(column):
            found.pop(name, None)
    # A tuner logs every setting, and most are fixed.
    fixed = (marked or columns) if tool.is_tuner else ()
    return found | {name: CONSTANT for name in fixed if is_constant(columns[name])}


def _rivals(case: _Case, known: list[str]) -> list[str]:
    """The outputs that a tool's convention leaves open as the objective."""
    numeric = [name for name in known if not case.columns[name].is_text]
    if case.tool and case.tool.first_is_objective:
        return numeric[:1]
    numeric = (case.tool and matching(case.tool.objective, numeric)) or numeric
    varying = [
        name
        for name in numeric
        if not is_constant(case.columns[name]) and not _COUNTS_STEPS.fullmatch(plain(name))
    ]
    return varying or numeric


def _objective(case: _Case, kept: list[str], known: list[str], inputs: list[str] | None) -> str:
    columns = case.columns
    if rivals := _rivals(case, known):
        held_out = [
            name for name in rivals if re.search(r"\b(?:val|valid\w*|test|eval)\b", plain(name))
        ]
        return (held_out or rivals)[0]
    numeric = [
        name
        for name in kept
        if name not in case.declared and np.isfinite(columns[name].values).any()
    ]
    free = [name for name in numeric if name not in (inputs or ())]
    last = list(columns)[-1]
    if case.tool and case.tool.marks_inputs:
        problem = f"this export of {case.tool.name} has no output with numbers"
    elif (
        columns[last].is_empty
        and not case.tool
        and not re.match(r"note|comment|remark", plain(last))
    ):
        problem = f"the last column, {last!r}, has no numbers"
    elif not free:
        problem = "no column of numbers is left as the objective"
    elif len(free) > 1 and free[-1] != numeric[-1]:
        problem = f"the last column is an input, so the objective could be any of {listed(free)}"
    else:
        return free[-1]
    raise InputError(f"{problem}. Name the objective with --objective (objective= in Python).")


def _settle(
    case: _Case,
    kept: list[str],
    others: list[str],
    objective: str,
    known: list[str],
) -> outputs.Determined:
    """Ask for --inputs where one of the `others` may be a second output, or no input at all."""
    tool, columns, is_named = case.tool, case.columns, case.request.objective is not None
    if tool and (tool.marks_inputs or matching(f"{tool.objective}|{tool.outputs}", kept)):
        return outputs.Determined([], [])
    texts = _text_doubts(case, kept, objective)
    usable = [name for name in others if name not in texts]
    if not usable:
        raise _about_text(case, texts, [], objective)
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
    is_last = before[len(before) - len(found.outputs) :] == found.outputs
    if tool and is_named and is_last and not (texts or unclear):
        return found._replace(outputs=[*found.outputs, *named, *family, *later])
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
        raise _question(case, f"{problem}. To say so", [*usable[1:], objective], order[0])
    elif found.outputs:
        problem = f"{listed(found.outputs)} may be an output, which the columns before determine"
    elif texts:
        raise _about_text(case, texts, usable, objective)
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
    raise _question(case, f"{problem}. To say which columns are inputs", inputs, objective)


def _may_be_verdict(case: _Case, status: Status, objective: str) -> bool:
    """Whether runs that "failed" have the supposed objective, as they would have an input."""
    names, values = list(case.columns), case.columns[objective].values[status.failed]
    if case.tool or status.column not in names[names.index(objective) :]:
        return False
    return len(np.unique(values[np.isfinite(values)])) > 1 and not names_an_output(objective, names)


def _unclear(case: _Case, names: list[str], objective: str) -> list[str]:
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


def _text_doubts(case: _Case, used: list[str], objective: str) -> dict[str, str]:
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


def _holds_text(case: _Case, name: str) -> str:
    example = case.columns[name].shown(int(case.columns[name].words.argmax()))
    return f"column {name!r} holds text or dates, such as {example}, not numbers"


def _about_text(
    case: _Case, doubts: dict[str, str], usable: list[str], objective: str
) -> InputError:
    first, *more = doubts
    problem = _holds_text(case, first) + (f" (as does {listed(more)})" if more else "")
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
    return _question(case, f"{problem}. To leave it out", usable, objective)


def _question(case: _Case, problem: str, inputs: list[str], objective: str) -> RolesError:
    """With all that the suggested columns need, so that the answer meets no further error."""
    options = ["--inputs", ",".join(inputs), "--objective", objective]
    used = case.only(name for name in (*inputs, objective) if name not in case.parents)
    has_gaps = any(
        blanks(column).any() if column.is_text else not np.isfinite(column.values).all()
        for column in used.values()
    )
    if has_gaps and case.request.missing is None and not case.tool:
        options += ["--missing", "drop"]
    if case.request.maximize is None and names_a_gain(objective):
        options += ["--maximize"]
    error = RolesError(
        f"{problem}, add for example {shlex.join(options)} (inputs= and objective= in Python)."
    )
    error.options = tuple(options)
    return error
