"""Decide which column is the objective and which are inputs, or ask the user."""

import re
from typing import NamedTuple

import numpy as np

from landform.errors import InputError
from landform.runs.tables import outputs
from landform.runs.tables.bookkeeping import CONSTANT, bookkeeping, is_constant, is_label
from landform.runs.tables.doubts import (
    about_text,
    holds_text,
    may_be_verdict,
    question,
    settle_inputs,
    text_doubts,
)
from landform.runs.tables.failures import Status
from landform.runs.tables.inactive import find_parents
from landform.runs.tables.names import find_name, find_names, listed, plain
from landform.runs.tables.numbers import Column
from landform.runs.tables.request import Case, Request
from landform.runs.tables.tools import Tool, matching

_COUNTS_STEPS = re.compile(r"(?:.*[ /])?(?:epochs?|steps?|iterations?)")


class Roles(NamedTuple):
    inputs: list[str]
    objective: str
    unused: dict[str, str]
    categorical: list[str]
    parents: dict[str, str]  # For an input that some runs lack, the choice that decides it.
    notes: list[str]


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
    case = Case(columns, tool, request, declared, parents, has_header, is_array)

    known = outputs.by_convention(tool, case.only(rest), status.failed) if tool and rest else []
    known = [name for name in known if name in kept and name not in (*(chosen or ()), *declared)]
    objective = named or _objective(case, kept, known, chosen)
    if objective in declared:
        raise InputError(f"the objective {objective!r} must be numbers, not categories")
    if columns[objective].is_text:
        raise InputError(
            f"{holds_text(case, objective)}. Write plain numbers in it, or choose other columns."
        )
    notes: list[str] = []
    if chosen is None:
        others = [name for name in kept if name != objective and name not in known]
        if not others:
            left_out = "".join(f"; {name!r} {why}" for name, why in unused.items())
            raise InputError(f"no column is left as an input{left_out}. Name one with --inputs.")
        found = settle_inputs(case, kept, others, objective, known)
        chosen, notes = [name for name in others if name not in found.outputs], found.notes
        unused |= dict.fromkeys([*known, *found.outputs], "another output")
    elif objective in chosen:
        raise InputError(f"{objective!r} cannot be both an input and the objective")
    elif doubts := text_doubts(case, chosen, objective):
        raise about_text(case, doubts, [name for name in chosen if name not in doubts], objective)
    if not named and (rivals := _rivals(case, known))[1:]:
        problem = f"the objective could be any of {listed(rivals)}. To say which"
        raise question(case, problem, chosen, objective)
    if not named and may_be_verdict(case, status, objective):
        problem = (
            f"{status.column!r} may be the objective; if so, write 0 and 1 in it. To leave out the "
            "rows that it calls failed"
        )
        raise question(case, problem, chosen, objective)
    used = {objective, *chosen}
    return Roles(
        chosen,
        objective,
        {name: unused.get(name, "not in --inputs") for name in names if name not in used},
        [name for name in chosen if name in declared or columns[name].is_text],
        {name: parent for name, parent in parents.items() if {name, parent} <= {*chosen}},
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


def _rivals(case: Case, known: list[str]) -> list[str]:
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


def _objective(case: Case, kept: list[str], known: list[str], inputs: list[str] | None) -> str:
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
