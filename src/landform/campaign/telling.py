"""Rows that come back from elsewhere. Each is taken once, or refused with its cause."""

import math
from collections import Counter
from collections.abc import Mapping
from decimal import Decimal
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from landform.arrays import Flags, Floats
from landform.campaign.rows import Row, Sheet
from landform.errors import InputError
from landform.result import result_dict
from landform.runs import History, Outcome, Run
from landform.runs.records import TOLD, codes_of, keys_of
from landform.space import Space

_NEAR = 0.1  # Of an input's range: how far a setting may be from the one that was asked for.
_RESAVED = 1e-2  # Tuned. How far saving again may move an answer, or an input within its range.
_RECOGNIZED = 1e-3  # Tuned. The same for an input, where no id says which run is meant.
_DIGITS_KEPT = 9  # By a spreadsheet, when it saves a number again.
_DIGITS_SHOWN = 6  # Of a large number, as in 1.23457E+06.
_SINGLE_PRECISION = 1e-7
_MOST_SHOWN = 10  # Tuned.


class Told(NamedTuple):
    """What `Campaign.tell` did with the rows.

    Attributes:
        taken: How many rows were stored.
        failed: How many of those are failed runs.
        known: How many rows were already in the journal.
        empty: How many rows had no answer.
        pending: How many points still have no answer.
    """

    taken: int
    failed: int
    known: int
    empty: int
    pending: int
    notes: tuple[str, ...] = ()

    @property
    def summary(self) -> str:
        failed = f", of which {self.failed:,} failed" if self.failed else ""
        known = f" {self.known:,} had been told before." if self.known else ""
        return f"Took {self.taken:,} row(s){failed}.{known} {self.pending:,} still pending."

    @property
    def evaluations(self) -> int:
        return self.taken

    def to_dict(self) -> dict[str, Any]:
        return result_dict(self, **self._asdict())


class _Earlier:
    """The runs that a sheet does not name by id, and that a row of it may therefore repeat."""

    def __init__(self, history: History, sheet: Sheet) -> None:
        named = {row.id for row in sheet.rows}
        self._history, self._space = history, history.space
        self._runs = [history.named(run) for run in history.runs.values() if run.id not in named]
        self._used: set[int] = set()
        self.has_unasked = any(run.purpose == TOLD for run in self._runs)

    @cached_property
    def _index(self) -> tuple[list[Run], Any]:
        from scipy.spatial import KDTree

        codes = codes_of(self._space, self._runs)
        inside = np.flatnonzero(self._space.contains(codes))
        return [self._runs[at] for at in inside], KDTree(self._space.to_unit(codes[inside]))

    def like(self, row: Row, x: tuple[Any, ...]) -> list[Run]:
        """Those at this point, but for rounding, that the row does not contradict."""
        runs, tree = self._index
        codes = codes_of(self._space, [Run(x, TOLD, Outcome())])
        if not self._space.contains(codes)[0]:
            return []
        close = tree.query_ball_point(self._space.to_unit(codes)[0], _RECOGNIZED, np.inf)
        return [
            run
            for run in (runs[at] for at in sorted(close))
            if run.id not in self._used
            and _finer_point(self._space, run.x, x) is not None
            # Inputs that were rounded too show that the row was saved again, however coarsely.
            and _fits(self._history, run, row, _RESAVED if run.x == x else math.inf)
        ]

    def claim(self, row: Row, x: tuple[Any, ...]) -> Run | None:
        """Each is found once: a file may be told twice, but a repeat in it is a further run."""
        state = "failed" if row.failure else "done"
        run = min(self.like(row, x), key=lambda run: run.state != state, default=None)
        if run:
            self._used.add(run.id)
        return run


def take(history: History, sheet: Sheet) -> Told:
    """Add the rows to the history. If any is refused, the history must be thrown away."""
    counts: Counter[str] = Counter()
    faults = []
    earlier = _Earlier(history, sheet)
    for row in sheet.rows:
        try:
            if row.fault:
                raise InputError(row.fault)
            fate = _take(history, row, earlier) if row.answer or row.failure else "empty"
        except InputError as error:
            faults.append(f"{row.place}: {error}")
            continue
        counts[fate] += 1
    if faults:
        more = [f"and {len(faults) - _MOST_SHOWN:,} more"] if len(faults) > _MOST_SHOWN else []
        raise InputError(
            f"{sheet.source}: nothing was taken, since {len(faults):,} row(s) are invalid. Fix or "
            "delete them, and try again.\n  " + "\n  ".join([*faults[:_MOST_SHOWN], *more])
        )
    pending = len(history.known(None).pending)
    taken = counts["done"] + counts["failed"]
    return Told(taken, counts["failed"], counts["known"], counts["empty"], pending, sheet.notes)


def _take(history: History, row: Row, earlier: _Earlier) -> str:
    space = history.space
    is_verdict = {isinstance(value, bool) for value in row.answer.values()}
    first = next(
        (run.outcome.values[0] for run in history.runs.values() if run.outcome.values), None
    )
    if first is not None and is_verdict - {isinstance(first, bool)}:
        raise InputError(
            f"the answers so far are {'true or false' if isinstance(first, bool) else 'numbers'}"
        )
    if row.id is None:
        codes = np.where(np.isnan(row.codes) & (space.low == space.high), space.low, row.codes)
        if np.isnan(codes).any():
            raise InputError(f"it has neither an id nor {space.labels[np.isnan(codes).argmax()]}")
        space.check_inside("it", codes[None])
        (x,) = keys_of(space, codes[None])
        if old := earlier.claim(row, x):
            return _update(history, old, row, x)
        return history.add(Run(x, TOLD, _outcome(row.answer, row.failure))).state
    if row.id not in history.runs:
        raise InputError(f"the id {row.id} was never asked for in this journal")
    old = history.named(history.runs[row.id])
    x = _as_set(space, old, row.codes)
    if old.state == "done":
        _check_same(history, old, row, x)
    elif old.state == "pending" and x != old.x and earlier.has_unasked:
        # Without its id, it was too far from the point that was asked for to be recognized.
        twins = [run for run in earlier.like(row, x) if run.purpose == TOLD and run.id > old.id]
        if any(run.state == ("failed" if row.failure else "done") for run in twins):
            raise InputError(f"the id {old.id} was told before without its id; delete the row")
    return _update(history, old, row, x)


def _check_same(history: History, old: Run, row: Row, x: tuple[Any, ...]) -> None:
    space = history.space
    before, now = codes_of(space, [old, old._replace(x=x)])
    moved = (before != now) & np.isfinite(before) & ~_is_within(space, before, now, _RESAVED)
    if moved.any() or _finer_point(space, old.x, x) is None:
        was = {name: a for name, a, b in zip(space.labels, old.x, x, strict=True) if a != b}
    elif not _fits(history, old, row, _RESAVED):
        was = {name: value for name, value in old.outcome.by_name.items() if name in history.names}
    else:
        return
    raise InputError(
        f"the id {old.id} was told before, as {_listed(was)}. For a repeat, clear its id"
    )


def _fits(history: History, old: Run, row: Row, tolerance: float) -> bool:
    """Whether the row says nothing against the answers that the run has."""
    if old.state != "done":
        return True
    stored = old.outcome.by_name
    is_partly_told = not old.outcome.seconds and not stored.keys() >= set(history.names)
    if row.failure and (not is_partly_told or row.lost & stored.keys()):
        return False
    pairs = [(stored[name], new) for name, new in row.answer.items() if name in stored]
    return all(
        _finer(a, b) is not None and (a == b or abs(a - b) <= tolerance * max(abs(a), abs(b)))
        for a, b in pairs
    )


def _update(history: History, old: Run, row: Row, x: tuple[Any, ...]) -> str:
    """Add to a run what a row that fits it has: further outputs, more digits or a failure."""
    if old.state == "failed" and row.failure:
        return "known"
    answer = dict(row.answer)
    if old.state == "done":
        x = _finer_point(history.space, old.x, x) or old.x
        for name, value in (stored := old.outcome.by_name).items():
            answer[name] = value if _is_rounded(value, answer.get(name, value)) else answer[name]
        if not row.failure and (x, answer) == (old.x, stored):
            return "known"
    seconds = old.outcome.seconds if old.state == "done" else 0.0
    outcome = _outcome(answer, row.failure)._replace(seconds=seconds)
    return history.add(old._replace(x=x, outcome=outcome)).state


def _outcome(answer: Mapping[str, float], failure: str | None) -> Outcome:
    if failure:
        return Outcome((), failure, _listed(answer))
    return Outcome(tuple(answer.values()), names=tuple(answer))


def _listed(values: Mapping[str, Any]) -> str:
    return ", ".join(f"{name} = {value}" for name, value in values.items())


def _as_set(space: Space, asked: Run, told: Floats) -> tuple[Any, ...]:
    """The point that was really run: the one that was asked for, as far as it was rounded."""
    (wanted,) = codes_of(space, [asked])
    differs = ~(np.isnan(told) | np.isclose(told, wanted, 10.0**-_DIGITS_KEPT, 0))
    is_near, x = _is_within(space, wanted, np.where(differs, told, wanted), _NEAR), list(asked.x)
    for at in np.flatnonzero(differs).tolist():
        is_fixed = space.low[at] == space.high[at]
        if at not in space.discrete and not is_fixed and is_near[at]:
            x[at] = float(told[at])
        elif at in space.discrete or not (
            is_fixed and told[at] and _is_rounded(wanted[at], told[at])
        ):
            shown = space.choices[at].labels[int(told[at])] if at in space.choices else told[at]
            raise InputError(
                f"{space.labels[at]} is {shown}, but the id {asked.id} was asked for with "
                f"{asked.x[at]}. If that is what was run, clear its id; if it lost digits in "
                "saving, clear the cell"
            )
    # One that the bounds have left outside since is kept for when they change back.
    if space.contains(wanted[None])[0]:
        space.check_inside("it", codes_of(space, [asked._replace(x=tuple(x))]))
    return tuple(x)


def _is_within(space: Space, one: Floats, other: Floats, share: float) -> Flags:
    """For each input, whether two points are no further apart than this share of its range."""
    with np.errstate(all="ignore"):
        return np.abs(space.to_unit(one) - space.to_unit(other)) <= share


def _finer_point(
    space: Space, stored: tuple[Any, ...], told: tuple[Any, ...]
) -> tuple[Any, ...] | None:
    """Each input with the most digits that it was given; None if the points are different ones."""
    point = list(stored)
    for at, (old, new) in enumerate(zip(stored, told, strict=True)):
        if old != new:
            point[at] = None if at in space.discrete else _finer(old, new)
            if point[at] is None:
                return None
    return tuple(point)


def _finer(stored: float, told: float) -> float | None:
    """The one of which the other is a rounding, if there is one."""
    if _is_rounded(stored, told):
        return stored
    return told if _is_rounded(told, stored) else None


def _is_rounded(exact: float, shown: float) -> bool:
    """Whether it is the exact number, to as many digits as it has."""
    if math.isclose(exact, shown, rel_tol=_SINGLE_PRECISION):
        return True
    digits = Decimal(repr(float(shown))).normalize()
    last = min(int(digits.as_tuple().exponent), max(digits.adjusted() + 1 - _DIGITS_SHOWN, 0))
    return bool(abs(exact - shown) <= 0.5000001 * 10.0**last)
