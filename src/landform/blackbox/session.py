"""One job's runs: within its space and budget, from its history where they are there already."""

from collections import defaultdict, deque
from collections.abc import Callable, Collection, Sequence
from contextlib import closing
from typing import Any, NamedTuple

import numpy as np

from landform.arrays import Floats
from landform.blackbox.answers import in_order
from landform.blackbox.keeper import Keeper
from landform.blackbox.runner import Runner
from landform.blackbox.strategy import Proposal, Strategy
from landform.errors import InputError, RunError
from landform.runs.history import History
from landform.runs.records import SPACE_FILLING, Kind, Outcome, Output, Run, Runs, explain, keys_of

FIRST_RUNS = 10
"""If this many runs fail before any works, the job stops."""


class Progress(NamedTuple):
    """How far a job is: `done` of at most `budget` runs, including `reused` and `failed` ones."""

    purpose: str
    budget: int
    done: int = 0
    reused: int = 0
    failed: int = 0


class Session:
    """Made by `BlackBox.session`. A stored run counts toward the budget like a new one.

    `known` are the stored runs that the job can use: those with the outputs that it `needs`.
    """

    def __init__(
        self,
        runner: Runner,
        history: History,
        keeper: Keeper | None,
        progress: Progress,
        *,
        report: Callable[[Progress], None] | None,
        needs: Collection[str] | None,
        retry_failed: bool,
    ) -> None:
        self.runner, self.history, self.progress = runner, history, progress
        self._keeper, self._report, self._works = keeper, report, history.has_answers
        self._retries, self._followers = retry_failed, set[str]()
        self._opening: dict[int, Run] = {}  # The first runs, by place.
        self._kind: Kind | None = None
        # A job that gave up is run again because its cause may have been fixed.
        enough = min(FIRST_RUNS, progress.budget) if progress.purpose == SPACE_FILLING else 1
        retry_failed = retry_failed or (not self._works and len(history.runs) >= enough)
        self.known = history.known(needs)
        if retry_failed:
            self.known = self.known.where([not run.outcome.failure for run in self.known.runs])
        self._usable = {run.id for run in self.known.runs if run.state != "pending"}
        self._earlier: dict[tuple[Any, ...], deque[Run]] = defaultdict(deque)
        for run in history.runs.values():
            # What was measured elsewhere is never replaced.
            if run.id in self._usable or run.outcome.failure or run.outcome.seconds:
                self._earlier[run.x].append(run)

    @property
    def remaining(self) -> int:
        return self.progress.budget - self.progress.done

    def drive(self, strategy: Strategy[Any]) -> None:
        """Make all of a job's runs, in batches as large as the workers can take."""
        job = self.history.job(strategy.purpose, strategy.settings)
        strategy.batch = strategy.batch or self.runner.steady_batch
        if (spent := strategy.start(self.history, self.known)) is not None:
            self.resume(spent)
        while proposal := strategy.propose(strategy.batch or self.runner.next_batch()):
            strategy.observe(self.run(proposal, job))

    def then(self, strategy: Strategy[Any], report: Callable[[Progress], None]) -> "Session":
        """The session of a further job, with the same workers and journal. A job that comes twice
        makes its failed runs again only once."""
        retries = self._retries and strategy.purpose not in self._followers
        self._followers.add(strategy.purpose)
        return Session(
            self.runner,
            self.history,
            self._keeper,
            Progress(strategy.purpose, strategy.budget),
            report=report,
            needs=strategy.needs,
            retry_failed=retries,
        )

    def resume(self, spent: Sequence[Run]) -> None:
        """For a job that has looked at the `known` runs itself, and counts these as its own."""
        for runs in self._earlier.values():
            for run in [run for run in runs if run.id in self._usable]:
                runs.remove(run)
        self._count(dict(enumerate(spent)), reused=True)

    def run(self, points: Floats | Proposal, job: str = "") -> Runs:
        """Codes of shape (m, d). A point that is asked for twice is run twice."""
        proposal = points if isinstance(points, Proposal) else Proposal(points)
        points, history = proposal.points, self.history
        history.space.check_inside("a point to run", points)
        if len(points) > self.remaining:
            raise InputError(
                f"{len(points)} more runs are past the budget of {self.progress.budget}"
            )
        first, keys = self.progress.done, keys_of(history.space, points)
        found: dict[int, Run] = {}
        replaces: dict[int, int] = {}
        for row, key in enumerate(keys):
            if earlier := self._earlier.get(key):
                run = earlier.popleft()
                if run.id in self._usable:
                    found[row] = history.named(run)
                else:
                    replaces[row] = run.id
        self._count({first + row: run for row, run in found.items()}, reused=True)

        needed = [row for row in range(len(keys)) if row not in found]
        with closing(self.runner.outcomes(points, needed, lambda: history.names)) as batches:
            for outcomes in batches:
                if self._keeper and outcomes:
                    self._keeper.admit(list(outcomes.values()))
                new = [row for row in outcomes if row not in found]
                for row, outcome in outcomes.items():
                    run = Run(
                        keys[row],
                        self.progress.purpose,
                        self._by_name(outcome),
                        replaces.get(row, 0),
                        job,
                    )
                    found[row] = history.add(proposal.placed(run, row, first, history.design))
                    replaces[row] = found[row].id
                if self._keeper:
                    self._keeper.save_if_due()
                if new:
                    self._count({first + row: found[row] for row in new}, reused=False)
        ordered = [found[row] for row in range(len(keys))]
        runs = Runs.of(history.space, history.outputs, ordered, self._kind, np.array(points))
        if len(runs.failed) < len(runs):
            self._kind = runs.y.shape[1], runs.verdicts
        return runs

    def _by_name(self, outcome: Outcome) -> Outcome:
        """Where no outputs are declared, the first answer that has names gives them."""
        history = self.history
        if outcome.names and not history.outputs:
            own = [name for name in outcome.names if name not in history.space.labels]
            history.outputs = tuple(map(Output, own))
        return in_order(outcome, history.names) if history.outputs else outcome

    def _count(self, placed: dict[int, Run], *, reused: bool) -> None:
        failed = sum(bool(run.outcome.failure) for run in placed.values())
        before = self.progress
        self.progress = before._replace(
            done=before.done + len(placed),
            reused=before.reused + (len(placed) if reused else 0),
            failed=before.failed + failed,
        )
        if self._report:
            self._report(self.progress)
        self._works = self._works or failed < len(placed)
        if not self._works:
            # By place, so that quick failures cannot outrun slow successes.
            self._opening |= {place: run for place, run in placed.items() if place < FIRST_RUNS}
            if len(self._opening) == min(FIRST_RUNS, before.budget):
                raise RunError(
                    f"the first {len(self._opening)} run(s) all failed, so no more were made. "
                    + explain(self._opening[0], self.history.space)
                )
