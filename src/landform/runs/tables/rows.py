"""Which rows are used, with a note on each kind that is not."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from landform.arrays import Flags, Floats, Indices, Missing, usable_rows
from landform.errors import InputError
from landform.runs.tables.failures import Status, failure_codes

_FEWEST_ROWS = 5  # Tuned. Among fewer, a run may be the sum of the others by chance.
_CLOSE = 1e-6  # Tuned. Relative.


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
    _check_last_row(np.column_stack([x[rows], y[y_rows]]), place(int(rows[-1])))
    return Rows(rows, y[y_rows], failed, np.flatnonzero(crashed), notes)


def _check_last_row(runs: Floats, place: str) -> None:
    """Refuse a footer that has no label. The objective is the last column of `runs`."""
    if len(runs) < _FEWEST_ROWS:
        return
    above, last = runs[:-1], runs[-1]
    with np.errstate(all="ignore"):
        total = above.sum(axis=0)
        is_sum = last.all() and np.allclose(last, total, rtol=_CLOSE, atol=0)
        is_mean = last[-1] and np.allclose(last, total / len(above), rtol=_CLOSE, atol=0)
    if is_sum:
        raise InputError(f"{place} is the sum of the rows above it; delete it, or start it with #")
    # As a run's repeat, or as a point of the plane through all runs, a mean is true either way.
    if is_mean and not (above == last).all(axis=1).any() and not _is_plane(above - last):
        raise InputError(
            f"{place} is the mean of the rows above it. Delete it if it is a footer, or move it "
            "above another row if it is a run"
        )


def _is_plane(centred: Floats) -> bool:
    """Whether the last column is a linear function of the others."""
    sizes = np.abs(centred).max(axis=0)
    scaled = centred / np.where(sizes > 0, sizes, 1.0)
    x, y = scaled[:, :-1], scaled[:, -1]
    return bool(np.abs(x @ np.linalg.lstsq(x, y)[0] - y).max() <= 10 * _CLOSE)
