"""Keeps a job's runs in its journal, and lets in no answer of a model that has changed."""

import math
import time
from collections import Counter
from collections.abc import Callable, Sequence

import numpy as np

from landform.arrays import Floats
from landform.blackbox.changes import NO_TELLING, Changes
from landform.errors import InputError, RunError
from landform.runs.history import FRESH, History
from landform.runs.journal import Journal
from landform.runs.records import Outcome, Runs, explain

_MOST_UNSAVED = 0.08  # Seconds of runs that share one commit.
_SAME = 1e-9  # Of an output's size: threads may round a sum differently.
_SAME_AS_TOLD = 1e-3  # A run that was made elsewhere may have been written down with few digits.
_MOST_COMPARED = 1_000  # Tuned.
_MOST_REPEATED = 10  # Tuned.
_WAYS_OUT = (
    f"If the model has changed: {FRESH} If it is only noisy, use --trust-journal "
    "(trust_journal=True)."
)


class Keeper:
    """`repeat` makes one run outside the job. With `trusted`, no run is repeated."""

    def __init__(
        self,
        journal: Journal,
        history: History,
        changes: Changes,
        *,
        repeat: Callable[[Floats, tuple[str, ...]], Outcome],
        owner: str,
        trusted: bool,
    ) -> None:
        self._journal, self._history, self._changes = journal, history, changes
        self._repeat, self._owner, self._trusted = repeat, owner, trusted
        self._slowest, self._has_run = 0.0, False
        if history.has_answers:
            history.refuse_if_changed(journal.path, changes.certain)
        sign = "the outputs are in another order" if history.is_relabelled else changes.perhaps
        if differs := self._differs(sign):
            raise InputError(
                f"the journal {journal.path} may belong to another problem, since the function "
                f"changed its answer: {differs}"
            )
        self._write(owner)
        self._saved_at = -math.inf

    def _differs(self, sign: str | None) -> str | None:
        """On a sign of change, repeat stored runs, and say so if an answer is another."""
        history = self._history
        if not sign or self._trusted:
            return None
        known = history.known()
        known = known.where([r.state == "done" and r.id not in history.unsaved for r in known.runs])
        if not len(known):
            if any(
                r.state == "done" and r.id not in history.unsaved for r in history.runs.values()
            ):
                return f"{sign}, and no stored run lies within the bounds to check it.\n{_WAYS_OUT}"
            return None
        rows = _to_repeat(known.where(np.arange(len(known)) < _MOST_COMPARED))
        # That sign comes with every job, so it may cost only one run.
        for count, row in enumerate(rows[: 1 if sign == NO_TELLING else None], 1):
            if where := self._difference(known, row):
                repeated = f"{count} stored runs were" if count > 1 else "one stored run was"
                return f"{sign}, so {repeated} repeated. {where}\n{_WAYS_OUT}"
        return None

    def _difference(self, known: Runs, row: int) -> str | None:
        history = self._history
        run, old = known.runs[row], known.y[row]
        again = self._repeat(known.codes[row], history.names)
        new, compared = np.array(again.values[: len(history.names) or None]), ~np.isnan(old)
        if len(new) == len(old):
            tolerance = _SAME if run.outcome.seconds else _SAME_AS_TOLD
            sizes = np.nanmedian(np.abs(known.y[:, compared]), axis=0)
            if np.allclose(new[compared], old[compared], tolerance, tolerance * sizes):
                return None
        cause = again.failure or f"it now gives {_listed(new.tolist())}"
        failure = f"it gave {_listed(run.outcome.values)}, but {cause}."
        return explain(run._replace(outcome=again._replace(failure=failure)), history.space)

    def admit(self, outcomes: Sequence[Outcome]) -> None:
        """Before new runs are added to the history."""
        if edited := self._changes.edited():
            raise RunError(
                f"{', '.join(edited)} changed while the job was running, so it has stopped. {FRESH}"
            )
        self._slowest = max(self._slowest / 2, *(outcome.seconds for outcome in outcomes))
        self._has_run = self._changes.has_run_since_look = True

    def save_if_due(self) -> None:
        # A commit takes longer than a quick run, but no run should wait behind a slow one.
        waited = time.monotonic() - self._saved_at
        if self._history.unsaved and waited + self._slowest > _MOST_UNSAVED:
            self.check()
            self._write(self._owner)

    def check(self, *, final: bool = False) -> None:
        """Before runs are saved: are they still those of the same model?"""
        if self._has_run and (differs := self._differs(self._changes.meanwhile(final=final))):
            self._history.unsaved.clear()
            raise RunError(f"the job has stopped, since the model changed its answer: {differs}")

    def close(self) -> None:
        """Once the black box's processes have ended."""
        if self._has_run:
            self._changes.meanwhile(final=True)
        self._write(None)

    def _write(self, owner: str | None) -> None:
        description = self._history.description() | {"model": self._changes.record(owner)}
        self._journal.write(description, self._history.unsaved.values())
        self._history.unsaved.clear()
        self._saved_at = time.monotonic()


def _listed(values: Sequence[float]) -> str:
    return ", ".join(str(value).lower() for value in values)


def _to_repeat(runs: Runs) -> list[int]:
    """One run, and with choices enough to have each option, whose data may change alone."""
    rows, levels = [_most_revealing(runs)], runs.codes[:, list(runs.space.choices)]
    unseen = levels != levels[rows[0]]
    while unseen.any() and len(rows) < _MOST_REPEATED:
        rows.append(int(unseen.sum(axis=1).argmax()))
        unseen &= levels != levels[rows[-1]]
    return rows


def _most_revealing(runs: Runs) -> int:
    """The run that a change is likeliest to show in: off any plateau, or beside the boundary."""
    fails = runs.y[:, 0] == 1
    if runs.verdicts and fails.any() and not fails.all():
        from scipy.spatial import KDTree

        unit = runs.space.to_unit(runs.codes)
        return int(np.flatnonzero(fails)[KDTree(unit[~fails]).query(unit[fails])[0].argmin()])
    counts = Counter(pair for run in runs.runs for pair in enumerate(run.outcome.values))

    def dullness(row: int) -> tuple[bool, int]:
        run = runs.runs[row]
        alike = sum(
            counts[pair] > 1 or not abs(pair[1]) > 0 for pair in enumerate(run.outcome.values)
        )
        return not run.outcome.seconds, alike + run.x.count(0)

    return min(range(len(runs)), key=dullness)
