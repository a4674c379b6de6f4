"""Runs that failed or did not finish, as a status column or a code in the objective shows."""

import re
from typing import NamedTuple

import numpy as np

from landform.arrays import Flags, Floats
from landform.runs.tables.categories import levels_of
from landform.runs.tables.names import plain
from landform.runs.tables.numbers import Column
from landform.runs.tables.tools import Tool, matching

_STATUS = re.compile(r"(?:.* )?status|state")
_FAILED = re.compile(r"(?i)(?:\w+\.)?(?:fail|error|crash|abort|time ?d?[ _-]?out|diverged).*")
_UNFINISHED = re.compile(
    r"(?i)(?:\w+\.)?(?:pruned|running|waiting|pending|queued|scheduled|killed|cancell?ed|preempt.*)"
)
_FEWEST_VALUES = 5  # Tuned. Among fewer, nothing stands apart.
_STEPS_APART = 5  # Tuned. In the usual steps between the nearest real values.
_NEAREST = 10  # Tuned.
_HUGE = 1e20  # Solvers use 1e20, 1e30 and the largest float for infinity.


class Status(NamedTuple):
    column: str | None
    failed: Flags
    unfinished: Flags  # Stopped from outside, or still going: any value is not the final one.

    @property
    def left_out(self) -> Flags:
        return self.failed | self.unfinished


def read_status(columns: dict[str, Column], tool: Tool | None) -> Status:
    names, count = list(columns), len(next(iter(columns.values())).values)
    nowhere = np.zeros(count, bool)
    if tool and (found := matching(tool.failure, names)):
        return Status(found[0], np.isfinite(levels_of(columns[found[0]]).codes), nowhere)
    found = matching(tool.status, names) if tool else []
    for name in found or [name for name in names if _STATUS.fullmatch(plain(name))]:
        if columns[name].is_text or found or not np.isfinite(columns[name].values).any():
            levels, index = levels_of(columns[name])
            failed, unfinished = (
                np.isin(index, [at for at, level in enumerate(levels) if words.fullmatch(level)])
                for words in (_FAILED, _UNFINISHED)
            )
            # A run that fails a test, where others pass it, has not failed to run.
            is_verdict = any(level.lower().startswith("pass") for level in levels)
            if found or ((failed | unfinished).any() and not is_verdict):
                return Status(name, failed, unfinished)
    return Status(None, nowhere, nowhere)


def failure_codes(y: Floats, maximize: bool) -> list[float]:
    """Values at either end that stand apart from the rest, and that people write for a failure."""
    distinct, counts = np.unique(y[np.isfinite(y)], return_counts=True)
    codes = []
    for is_best, step in ((not maximize, 1), (maximize, -1)):
        values, times = distinct[::step], counts[::step]
        # One code may hide another, as -999 does -1.
        for start in (1, 0):
            if len(values) > start + _FEWEST_VALUES and _is_code(
                values[start:], times[start], is_best
            ):
                codes += [
                    each for each in values[: start + 1].tolist() if _is_marker(each, is_best)
                ]
                break
    return codes


def _is_marker(value: float, is_best: bool) -> bool:
    """A round penalty at the worst end may be a real cost, and the findings point it out."""
    digits = f"{abs(value):.10g}".replace(".", "")
    if value == -1 or (re.fullmatch("9{3,}", digits) and abs(value) > 99) or value == -99:
        return True
    is_round = abs(value) >= _HUGE or value == 0 or re.fullmatch(r"10{3,}|1e\+\d+", digits)
    return is_best and bool(is_round)


def _is_code(values: Floats, times: int, is_best: bool) -> bool:
    """Whether the first of these distinct values, which are in order, is one."""
    code, rest = float(values[0]), values[1:] / 2
    if not _is_marker(code, is_best):
        return False
    gap, spread = abs(rest[0] - code / 2), abs(rest[-1] - rest[0])
    if gap <= _STEPS_APART * np.median(np.abs(np.diff(rest[:_NEAREST]))):
        return False
    if code == 0:
        return bool(times > 1 and gap > spread / 2)
    # A negative number among positive ones needs less of a gap.
    return bool(gap > spread or (code < 0 <= rest.min() and (times > 1 or rest.min() > 0)))
