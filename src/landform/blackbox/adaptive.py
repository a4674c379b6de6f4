"""A strategy whose whole state follows from the runs so far and a seed."""

from abc import abstractmethod
from collections.abc import Sequence

import numpy as np

from landform.arrays import Floats
from landform.blackbox.strategy import Found, Proposal, Strategy
from landform.errors import check_count, check_number
from landform.parallel import serial_products
from landform.runs.history import History
from landform.runs.records import Outcome, Run, Runs, codes_of, keys_of
from landform.space import Seed, Space, as_seed

MAX_BATCH = 1_000  # A limit, set above real use.


class Adaptive(Strategy[Found]):
    """A subclass gives `choose` and `result`, and may keep fitted models only to save time.

    So it resumes without replaying its runs, and serves `ask` and `tell`. `runs` has every known
    run: those of other jobs, which are free, and the pending ones too.
    """

    def __init__(self, space: Space, budget: int, batch: int | None, rng: Seed) -> None:
        check_count("budget", budget, least=0)
        check_batch(batch)
        self.space, self.budget, self.batch = space, budget, int(batch or 0)
        self.seed = as_seed(rng)
        self._waiting = 0  # How many of the last runs stand for a proposal that is still out.

    @abstractmethod
    def choose(self, count: int, generator: np.random.Generator) -> Proposal | None:
        """At most `count` further points, or None if the job is done."""

    def start(self, history: History, known: Runs) -> Sequence[Run]:
        self._history, self._job = history, history.job(self.purpose, self.settings)
        self._update(list(known.runs), known.codes)
        usable = {run.id for run in known.runs}
        # Its own runs that are to be made again, since they failed or lack an output.
        again = [r for r in history.runs.values() if r.job == self._job and r.id not in usable]
        self._again = codes_of(self.space, again)
        return [run for run in known.runs if run.job == self._job][: self.budget or None]

    @property
    def evaluations(self) -> int:
        """Its own runs that have ended."""
        return sum(run.job == self._job and run.state != "pending" for run in self.runs.runs)

    def propose(self, count: int) -> Proposal | None:
        spent = sum(run.job == self._job for run in self.runs.runs)
        count = min(count, self.budget - spent, MAX_BATCH)
        if count <= 0:
            return None
        proposal: Proposal | None = Proposal(self._again[:count])
        if not len(self._again):
            # Several threads would round differently, and the same seed give other points.
            with serial_products(2):
                proposal = self.choose(count, np.random.default_rng([self.seed, len(self.runs)]))
        self._again = self._again[count:]
        if not proposal or not len(proposal.points):
            return None
        keys = keys_of(self.space, proposal.points)
        pending = [Run(x, self.purpose, Outcome(), job=self._job) for x in keys]
        self._update([*self.runs.runs, *pending], np.r_[self.runs.codes, proposal.points])
        self._waiting = len(pending)
        return proposal

    def observe(self, runs: Runs) -> None:
        ended = [run._replace(job=self._job) for run in runs.runs]
        self._update([*self.runs.runs[: -self._waiting], *ended], self.runs.codes)

    def _update(self, runs: list[Run], codes: Floats) -> None:
        self.runs = Runs.of(self.space, self._history.outputs, runs, codes=codes)


def check_batch(batch: int | None) -> None:
    if batch is not None:
        wanted = f"from 1 to {MAX_BATCH:,}"
        check_number("batch", batch, wanted, lambda n: 1 <= n <= MAX_BATCH and n % 1 == 0)
