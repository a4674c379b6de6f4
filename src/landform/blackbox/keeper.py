"""Keeps a job's runs in its journal, and lets in no answer of a model that has changed."""

import math
import time
from collections import Counter
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from landform.blackbox.changes import Changes
from landform.blackbox.journal import Entry, Journal
from landform.blackbox.records import Outcome, Output, Run, explain
from landform.errors import InputError, RunError
from landform.space import Box, LogScale

_MOST_UNSAVED = 0.08  # Seconds of runs that share one commit.
_SAME = 1e-9  # Of an output's size: threads may round a sum differently.
_MOST_COMPARED = 1_000
_WAYS_OUT = (
    "If the model has changed, undo that, or give --fresh (fresh=True in Python) to start a new "
    "journal and keep this one. If it is only noisy, give --trust-journal (trust_journal=True)."
)


class Keeper:
    """`repeat` makes one run outside the job. With `trusted`, no run is repeated."""

    def __init__(
        self,
        journal: Journal,
        changes: Changes,
        box: Box,
        outputs: tuple[Output, ...],
        *,
        repeat: Callable[[tuple[float, ...], tuple[str, ...]], Outcome],
        owner: str,
        trusted: bool,
    ) -> None:
        self.journal, self._changes, self._box, self._repeat = journal, changes, box, repeat
        self._owner, self._trusted, self._declared = owner, trusted, [each.name for each in outputs]
        self._unsaved: list[Entry] = []
        self._saved_at, self._slowest, self._has_run = -math.inf, 0.0, False
        stored = journal.description
        self.outputs = outputs
        self.jobs: dict[str, Any] = stored.get("jobs", {})
        certain = [*self._other_problem(stored), *changes.certain] if stored else []
        if not any(entry.run.outcome.values for entry in journal.entries):
            # Failures alone are worth nothing, and the user has probably just mended their cause.
            if journal.entries and (certain or changes.perhaps):
                journal.clear()
                self.jobs = {}
        elif certain:
            raise InputError(
                f"the journal {journal.path} is of another problem: {', '.join(certain)} changed. "
                "Undo that, or give --fresh (fresh=True in Python) to start a new journal and "
                "keep this one."
            )
        else:
            self.outputs = outputs or tuple(Output(*output) for output in stored["outputs"])
            if differs := self._differs(changes.perhaps):
                raise InputError(
                    f"the journal {journal.path} may be of another problem, since the function "
                    f"changed its answer: {differs}"
                )
        self._write(owner)
        self._saved_at = -math.inf

    def _other_problem(self, stored: dict[str, Any]) -> list[str]:
        before = {name: [*ends, log] for name, ends, log in stored["inputs"]}
        after = {name: [*ends, log] for name, ends, log in self._inputs}
        if list(before) != list(after):
            return ["the inputs"]
        changed = [f"the bounds of {name}" for name in after if before[name] != after[name]]
        return changed if stored["declared"] == self._declared else [*changed, "the outputs"]

    @property
    def _inputs(self) -> list[Any]:
        return [(name, ends, isinstance(ends, LogScale)) for name, ends in self._box.bounds.items()]

    def _differs(self, sign: str | None) -> str | None:
        """On a sign of change, repeat one stored run, and say so if its answer is another."""
        works = [entry.run for entry in self.journal.entries if entry.run.outcome.values]
        if not sign or self._trusted or not works:
            return None
        run = _most_telling(works[:_MOST_COMPARED], self._box)
        again = self._repeat(run.x, tuple(output.name for output in self.outputs))
        old, new = run.outcome.values, again.values
        sizes = np.median(
            [np.abs(r.outcome.values) for r in works if len(r.outcome.values) == len(old)], axis=0
        )
        if len(new) == len(old) and np.allclose(new, old, _SAME, _SAME * sizes):
            return None
        cause = again.failure or f"it now gives {_listed(new)}"
        now = Run(run.x, "", again._replace(failure=f"it gave {_listed(old)}, but {cause}."))
        return f"{sign}, so one stored run was repeated. {explain(now, self._box)}\n{_WAYS_OUT}"

    def add(self, runs: Sequence[tuple[int | None, int, Run]]) -> None:
        """Runs as (the id that each replaces, its place in its job, the run). With none, it only
        saves what is due."""
        if runs and (edited := self._changes.edited()):
            raise RunError(
                f"{', '.join(edited)} changed while the job was running, so it has stopped. Undo "
                "that to resume, or give --fresh to start a new journal."
            )
        for id_, place, run in runs:
            self.journal.last_id += id_ is None
            self._unsaved.append(Entry(id_ or self.journal.last_id, place, run))
            self._slowest, self._has_run = max(self._slowest / 2, run.outcome.seconds), True
        # A commit takes longer than a quick run, but no run should wait behind a slow one.
        if self._unsaved and time.monotonic() - self._saved_at + self._slowest > _MOST_UNSAVED:
            self.check()
            self._write(self._owner)

    def check(self, *, final: bool = False) -> None:
        """Before runs are saved: are they still those of the same model?"""
        if self._has_run and (differs := self._differs(self._changes.meanwhile(final=final))):
            self._unsaved = []
            raise RunError(f"the job has stopped, since the model changed its answer: {differs}")

    def close(self) -> None:
        """Once the black box's processes have ended."""
        if self._has_run:
            self._changes.meanwhile(final=True)
        self._write(None)

    def _write(self, owner: str | None) -> None:
        own = {"inputs": self._inputs, "outputs": self.outputs, "declared": self._declared}
        own["jobs"] = self.jobs  # type: ignore[assignment]
        self.journal.write(own | self._changes.record(owner), self._unsaved)
        self.journal.entries += self._unsaved
        self._unsaved, self._saved_at = [], time.monotonic()


def _listed(values: Sequence[float]) -> str:
    return ", ".join(str(value).lower() for value in values)


def _most_telling(runs: list[Run], box: Box) -> Run:
    """The run that a change is likeliest to show in: off any plateau, or beside the boundary."""
    if isinstance(runs[0].outcome.values[0], bool):
        fails = np.array([run.outcome.values[0] is True for run in runs])
        unit = box.to_unit(np.array([run.x for run in runs]))
        if fails.any() and not fails.all():
            from scipy.spatial import KDTree

            distances = KDTree(unit[~fails]).query(unit[fails])[0]
            return runs[int(np.flatnonzero(fails)[distances.argmin()])]
    counts = Counter(pair for run in runs for pair in enumerate(run.outcome.values))

    def dullness(run: Run) -> int:
        values = enumerate(run.outcome.values)
        return sum(counts[pair] > 1 or not pair[1] for pair in values) + run.x.count(0)

    return min(runs, key=dullness)
