"""Which rows are used, with a note on each kind that is not."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from landform.arrays import Flags, Floats, Indices, Missing, usable_rows
from landform.errors import InputError
from landform.runs.tables.failures import Status, failure_codes


class Rows(NamedTuple):
    used: Indices
    y: Floats  # The objective of each.
    failed: Indices  # Positions among them that got the worst objective.
    crashed: Indices  # Rows that failed at known inputs, and are left out.
    notes: list[str]


def choose_rows(
    x: Floats,
    y: Floats,
    status: Status,
    missing: Missing | None,
    *,
    maximize: bool,
    may_fail: Flags,
    place: Callable[[int], str],
    describe: Callable[[int, int], str],
) -> Rows:
    """`describe(row, column)` names a cell and what it holds; the objective is column d.

    In the rows that `may_fail`, the lack of an objective is how a tool records a failure.
    """
    y = np.where(status.left_out, np.nan, y)
    codes = [] if missing == "error" else failure_codes(y, maximize)
    coded, has_inputs = np.isin(y, codes), np.isfinite(x).all(axis=1)
    incomplete = ~(has_inputs & np.isfinite(y) | status.left_out | coded)
    y[coded] = np.nan
    known = status.failed | coded
    if missing != "error":
        known |= may_fail & ~np.isfinite(y)
    left_out = status.unfinished | (known & ~has_inputs if missing == "worst" else known)
    if left_out.all():
        raise InputError(f"none of its {len(y):,} runs finished with an objective")
    rest = np.flatnonzero(~left_out)
    rows, y_rows = (
        rest[each]
        for each in usable_rows(
            x[rest],
            y[rest],
            missing or "error",
            maximize=maximize,
            describe=lambda row, column: describe(int(rest[row]), column),
        )
    )
    failed = np.flatnonzero(rows != y_rows)

    def share(flags: Flags) -> str:
        return f"{flags.sum():,} of {len(y):,} rows"

    def fate(flags: Flags) -> str:
        if not failed.size or not flags[rows].any():
            return f"Dropped {share(flags)}"
        return (
            f"Counted {share(flags)} as failed, with the worst objective, {y[y_rows[failed[0]]]:g},"
        )

    notes = []
    for flags, what in ((status.failed, "failed"), (status.unfinished, "did not finish")):
        if flags.any():
            first = place(int(flags.argmax()))
            notes.append(f"{fate(flags)} that {what}, by {status.column!r} (the first is {first}).")
    if coded.any():
        notes.append(
            f"{fate(coded)} whose objective is {' or '.join(f'{code:g}' for code in codes)}, "
            "a likely failure code. If it is a real value, add --missing error."
        )
    if incomplete.any():
        row = int(incomplete.argmax())
        first = describe(row, int(np.argmin(np.isfinite([*x[row], y[row]]))))
        notes.append(f"{fate(incomplete)} that lack a finite number ({first}).")
    crashed = has_inputs & ~np.isfinite(y) & ~status.unfinished
    crashed[rows] = False
    return Rows(
        rows,
        y[y_rows],
        failed,
        np.flatnonzero(crashed),
        notes + _check_last_row(x[rows], y[y_rows], place(int(rows[-1]))),
    )


def _check_last_row(x: Floats, y: Floats, place: str) -> list[str]:
    """Catch a footer that has no label. A mean is only mentioned: it may be a centre point."""
    if len(y) < 5:
        return []
    with np.errstate(all="ignore"):
        last, total = np.append(x[-1], y[-1]), np.append(x[:-1].sum(axis=0), y[:-1].sum())
        if last.all() and np.allclose(last, total, rtol=1e-6, atol=0):
            raise InputError(
                f"{place} is the sum of the rows above it; delete it, or start it with #"
            )
        if np.ptp(y) > 0 and y[-1] and np.allclose(last, total / (len(y) - 1), rtol=1e-6, atol=0):
            return [
                f"The last run ({place}) is the mean of the others; delete it if it is a footer."
            ]
    return []
