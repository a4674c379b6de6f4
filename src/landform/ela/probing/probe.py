"""The function itself, as the groups that run it see it: on the unit cube, and within a budget."""

from collections.abc import Callable, Collection
from contextlib import ExitStack, suppress
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from landform.arrays import MAX_CELLS, MAX_ROWS, Floats
from landform.ela.kernels.walks import to_box
from landform.ela.numerics.digits import Digits
from landform.ela.sample import Sample, Values
from landform.ela.summaries import Found, UndefinedError, each_objective
from landform.parallel import spans
from landform.space import Space

if TYPE_CHECKING:
    from landform.blackbox import BlackBox, Session

_POINTS_AT_ONCE = 1 << 14  # Tuned.


class RunTarget(NamedTuple):
    """What to run. A journal knows it by `bounds`; `box` is the part that the unit cube covers."""

    blackbox: "BlackBox"
    objective: str | int | None
    bounds: Space
    box: Space
    is_bare: bool  # Whether the runs need no journal, executor, progress or named outputs.

    @staticmethod
    def of(f: Any, objective: str | int | None, bounds: Space, box: Space) -> "RunTarget":
        from landform.blackbox import as_blackbox  # Here, since most calls run no function.
        from landform.blackbox.simulator import Simulator

        blackbox = as_blackbox(f)
        blackbox.needs(objective)
        extras = blackbox.journal, blackbox.executor, blackbox.progress, blackbox.outputs, objective
        serial = (blackbox.jobs or 1) == 1 and not isinstance(blackbox.f, Simulator)
        return RunTarget(
            blackbox, objective, bounds, box, serial and not any(extras) and not blackbox.keywords
        )


class Prober:
    """One group's runs. Values are in the caller's units, turned so that smaller is better, and
    NaN where a run failed. Leaving `sessions` closes the open one."""

    def __init__(self, target: RunTarget, sample: Sample, purpose: str, budget: int) -> None:
        self.budget, self.used, self.failed = budget, 0, 0
        self.notes: list[str] = []
        self._target, self._sample, self._purpose = target, sample, purpose
        self.sessions = ExitStack()
        self._session: Session | None = None
        self._is_direct = None if target.is_bare else False
        self._digits: Digits | None = None
        self._latest: Floats = np.empty(0)
        low, high = sample.frame.ends
        self.d = sample.frame.d
        self.widths: Floats = (
            high - low
        ) * sample.frame.unit  # Of the inputs, on the chosen scale.

    @property
    def origin(self) -> float:
        """Of y, on the chosen scale."""
        return float(self._sample.y_scale[0][0])

    @property
    def unit(self) -> float:
        """Of y, on the chosen scale."""
        return float(self._sample.y_scale[1][0])

    @property
    def remaining(self) -> int:
        return self.budget - self.used

    @cached_property
    def rows(self) -> Floats:
        """The sample's points on the unit cube, in lexicographic order."""
        low, high = self._sample.frame.ends
        rows: Floats = ((self._sample.frame.points - low) / (high - low)).clip(0, 1)
        return rows

    @cached_property
    def span(self) -> float:
        """The range of the sample's y, which tolerances are shares of."""
        y = self._sample.host_y
        return float(np.ptp(y) or abs(y.max()) or 1.0)

    @property
    def resolution(self) -> float:
        """How far rounding may move an answer. The runs revise what the sample's digits suggest,
        since those of a grid are round, and those of a file may have been cut."""
        digits = self._digits or Digits().after(self._sample.sorted_y[0])
        self._digits, self._latest = digits.after(self._latest), np.empty(0)
        return self._size * self._digits.rounding + self._input_resolution

    @cached_property
    def _size(self) -> float:
        return float(np.abs(self._sample.host_y).max())

    @cached_property
    def _input_resolution(self) -> float:
        """In a box far from 0, x is rounded on its way to the caller's units."""
        low, high = self._sample.frame.ends
        shift = float((np.maximum(np.abs(low), np.abs(high)) / (high - low)).max())
        return self.span * 2.0**-53 * max(shift - 2, 0)

    def afford(self, wanted: int, what: str, *, each: int = 1, least: int = 2) -> int:
        """How many of the wanted items, at `each` runs apiece, the budget allows."""
        count = min(wanted, self.remaining // each)
        if count < min(least, wanted):
            raise UndefinedError(
                f"it needs {min(least, wanted) * each:,} runs, and its part of the budget is "
                f"{self.remaining:,}"
            )
        if count < wanted:
            self.note_shortfall(count, wanted, what)
        return count

    def note_shortfall(self, count: int, wanted: int, what: str) -> None:
        self.notes.append(f"The budget allowed {self._purpose} {count:,} of {wanted:,} {what}.")

    def __call__(self, unit: Floats) -> Floats:
        """The values at points of shape (m, d)."""
        box, varying = self._target.box, self._sample.call.varying
        if not all(varying):
            whole = np.zeros((len(unit), len(varying)))
            whole[:, np.array(varying)] = unit
            unit = whole
        values = np.empty(len(unit))
        for rows in spans(len(unit), _POINTS_AT_ONCE):
            part = np.ascontiguousarray(unit[rows])
            points = box.from_unit(part) if box.logs else to_box(part, box.low, box.high)
            values[rows] = self._run(points)
        works = np.isfinite(values)
        if failed := len(values) - np.count_nonzero(works):
            values[~works] = np.nan
        self.used, self.failed, self._latest = (
            self.used + len(unit),
            self.failed + int(failed),
            values,
        )
        return -values if self._sample.call.maximize else values

    def _run(self, points: Floats) -> Floats:
        """A session checks, counts and keeps runs, which takes far longer than a cheap function.
        So where nothing is kept or shown, and the first answer is one number, there is none."""
        blackbox, objective, *_ = self._target
        if self._is_direct is None:
            from landform.blackbox.answers import attempt

            count = 1 if blackbox.vectorized else None
            (outcome,) = attempt(
                blackbox.f, points[:1].copy() if count else points[0].copy(), count, ()
            )
            self._is_direct = len(outcome.values) == 1 and not outcome.names
            first = outcome.values[0] if outcome.values else np.nan
            return np.concatenate([[first], self._run(points[1:]) if len(points) > 1 else []])
        if self._is_direct:
            return _call_directly(blackbox, points)
        if self._session is None or self._session.remaining < len(points):
            self.sessions.close()
            most = min(self.remaining, MAX_ROWS, MAX_CELLS // points.shape[1])
            session = blackbox.session(self._target.bounds, self._purpose, most)
            self._session = self.sessions.enter_context(session)
        # A session gives up if its first runs all fail, as those of a walk from a bad corner would.
        order, values = np.random.default_rng(0).permutation(len(points)), np.empty(len(points))
        runs = self._session.run(points[order])
        values[order] = (
            runs.y[:, runs.column(objective)] if len(runs.failed) < len(runs) else np.nan
        )
        return values


def by_running(
    sample: Sample, wanted: Collection[str], measure: Callable[[Prober], Found]
) -> Values:
    """The wanted values of a group that runs the function."""
    probe = sample.call.probe
    assert probe is not None  # Without a function, no request for such a group is resolved.
    return each_objective(sample, wanted, lambda _: measure(probe))


def _call_directly(blackbox: "BlackBox", points: Floats) -> Floats:
    """As in a session, a run that raises or gives anything but one number has failed."""
    f: Callable[[Floats], Any] = blackbox.f
    answers: list[Any] = []
    tasks, count = (iter([points]), 1) if blackbox.vectorized else (iter(points), len(points))
    while len(answers) < count:
        with suppress(Exception, SystemExit):
            answers.extend(map(f, tasks))
        if len(answers) < count:  # It raised, if only StopIteration, which ends a map quietly.
            answers.append(None)
    try:
        return (
            np.asarray(answers[0], np.float64).reshape(len(points))
            if blackbox.vectorized
            else np.fromiter(answers, np.float64)
        )
    except (TypeError, ValueError):
        if blackbox.vectorized:
            return np.full(len(points), np.nan)
        return np.array([_number(answer) for answer in answers])


def _number(answer: Any) -> float:
    try:
        return np.array(answer, np.float64).item()
    except (TypeError, ValueError):
        return np.nan
