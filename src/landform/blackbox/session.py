"""One job's runs: within its bounds and budget, from the journal where they are there already."""

import math
from collections import defaultdict, deque
from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass, field
from typing import NamedTuple

from landform.blackbox.answers import in_order
from landform.blackbox.keeper import Keeper
from landform.blackbox.records import SPACE_FILLING, Kind, Outcome, Output, Run, Runs, explain
from landform.blackbox.runner import Runner
from landform.errors import InputError, RunError
from landform.runs import Floats
from landform.space import Box

FIRST_RUNS = 10
"""If this many runs fail before any works, the job stops."""


class Progress(NamedTuple):
    """`done` of at most `budget` runs are in hand, the `reused` and the `failed` included."""

    purpose: str
    budget: int
    done: int = 0
    reused: int = 0
    failed: int = 0


@dataclass(kw_only=True)
class Session:
    """Made by `BlackBox.session`. A run from the journal counts toward the budget like a new one,
    so a job that is resumed asks for exactly the same points."""

    runner: Runner
    outputs: tuple[Output, ...]
    box: Box
    progress: Progress
    report: Callable[[Progress], None] | None
    keeper: Keeper | None
    retry_failed: bool
    _earlier: dict[tuple[float, ...], deque[tuple[int, Run]]] = field(
        default_factory=lambda: defaultdict(deque)
    )
    _opening: dict[int, Run] = field(default_factory=dict)  # The first runs, by place.
    _works: bool = False
    _kind: Kind | None = None

    def __post_init__(self) -> None:
        kept = [(id_, run) for id_, _, run in self.keeper.journal.entries] if self.keeper else []
        for id_, run in kept:
            self._earlier[run.x].append((id_, run))
        self._works = any(not run.outcome.failure for _, run in kept)
        # A job that gave up is run again because its cause may have been mended.
        enough = (
            min(FIRST_RUNS, self.progress.budget) if self.progress.purpose == SPACE_FILLING else 1
        )
        self.retry_failed |= not self._works and len(kept) >= enough

    @property
    def remaining(self) -> int:
        return self.progress.budget - self.progress.done

    def begin(self, job: str, batch: int) -> tuple[Runs, int]:
        """For a job that learns from all runs: those from before it began, and its first batch.

        So a job that is resumed starts from the same runs, whatever has been added since.
        """
        after = 0
        if self.keeper:
            after, batch = self.keeper.jobs.setdefault(job, [self.keeper.journal.last_id, batch])
        return self.left_over(after), batch

    def left_over(self, last: float = math.inf) -> Runs:
        """Take the journal's runs that this job has not used, up to an id, in a fixed order."""
        taken = []
        for runs in self._earlier.values():
            while runs and runs[0][0] <= last:
                taken.append(runs.popleft()[1])
        kept = [run for run in taken if not (self.retry_failed and run.outcome.failure)]
        return Runs.of(self.box, self.outputs, sorted(kept, key=lambda run: run.x), self._kind)

    def run(self, points: Floats) -> Runs:
        """Points in the user's units, shape (m, d). One that is asked for twice is run twice."""
        self.box.check_inside("a point to run", points)
        if len(points) > self.remaining:
            raise InputError(
                f"{len(points)} more runs are past the budget of {self.progress.budget}"
            )
        first, keys = self.progress.done, list(map(tuple, points.tolist()))
        found: dict[int, Run] = {}
        replaces: dict[int, int] = {}
        for row, key in enumerate(keys):
            if earlier := self._earlier.get(key):
                id_, run = earlier.popleft()
                if run.outcome.failure and self.retry_failed:
                    replaces[row] = id_
                else:
                    found[row] = run
        self._count({first + row: run for row, run in found.items()}, reused=True)

        needed = [row for row in range(len(keys)) if row not in found]
        with closing(self.runner.outcomes(points, needed, self._names)) as batches:
            for outcomes in batches:
                new = {
                    row: Run(keys[row], self.progress.purpose, self._by_name(outcome))
                    for row, outcome in outcomes.items()
                }
                if self.keeper:
                    self.keeper.add([(replaces.get(row), first + row, new[row]) for row in new])
                if new:
                    found |= new
                    self._count({first + row: run for row, run in new.items()}, reused=False)
        runs = Runs.of(self.box, self.outputs, [found[row] for row in range(len(keys))], self._kind)
        self._kind = runs.kind if len(runs.failed) < len(runs) else self._kind
        return runs

    def _names(self) -> tuple[str, ...]:
        return tuple(output.name for output in self.outputs)

    def _by_name(self, outcome: Outcome) -> Outcome:
        """Where no outputs are declared, the first answer that has names gives them."""
        if outcome.names and not self.outputs:
            own = [name for name in outcome.names if name not in self.box.labels]
            self.outputs = tuple(map(Output, own))
            if self.keeper:
                self.keeper.outputs = self.outputs
        return in_order(outcome, self._names()) if self.outputs else outcome

    def _count(self, placed: dict[int, Run], *, reused: bool) -> None:
        failed = sum(bool(run.outcome.failure) for run in placed.values())
        purpose, budget, done, old, bad = self.progress
        self.progress = Progress(
            purpose, budget, done + len(placed), old + reused * len(placed), bad + failed
        )
        if self.report:
            self.report(self.progress)
        self._works = self._works or failed < len(placed)
        if not self._works:
            # By place, so that quick failures cannot outrun slow successes.
            self._opening |= {place: run for place, run in placed.items() if place < FIRST_RUNS}
            if len(self._opening) == min(FIRST_RUNS, budget):
                raise RunError(
                    f"the first {len(self._opening)} run(s) all failed, so no more were made. "
                    + explain(self._opening[0], self.box)
                )
