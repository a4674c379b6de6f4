"""What a job is: something that proposes points from the runs so far, and makes a result.

`BlackBox.drive` runs a strategy against a function, and `Campaign` hands its loop to the user.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Generator, Sequence
from typing import Generic, NamedTuple, TypeVar

import numpy as np

from landform.arrays import Flags, Floats
from landform.runs.history import History
from landform.runs.records import Run, Runs
from landform.space import Space

Found = TypeVar("Found")


class Proposal(NamedTuple):
    """Codes to run. `uniform` says which were drawn evenly from the space."""

    points: Floats
    uniform: Flags | bool = False
    places: Sequence[int] | None = None  # Their turns in the job, unless they simply come next.

    def placed(self, run: Run, row: int, first: int, design: int) -> Run:
        is_uniform = self.uniform if isinstance(self.uniform, bool) else self.uniform[row]
        place = first + row if self.places is None else self.places[row]
        return run._replace(place=place, design=design if is_uniform else None)


class Strategy(ABC, Generic[Found]):
    """With a `budget` of 0 it gives its result from the known runs alone."""

    space: Space
    purpose: str
    budget: int
    batch = 0  # How many runs it chooses together; with 0, as many as can run at the time.
    settings = ""  # All else that decides its points. A journal knows the job by it.
    needs: Collection[str] | None = None  # The outputs that it looks at; None for all.

    def start(self, history: History, known: Runs) -> Sequence[Run] | None:
        """Take in the stored runs, and return those that count toward the budget.

        With None, it will ask for the same points again, and is then answered from the journal.
        """
        return None

    @abstractmethod
    def propose(self, count: int) -> Proposal | None:
        """The next points, or None at the end. `count` is how many can be run at once."""

    @abstractmethod
    def observe(self, runs: Runs) -> None:
        """The runs of the last proposal."""

    @abstractmethod
    def result(self) -> Found: ...

    def concluded(self, history: History) -> Found:
        """The result from the stored runs alone."""
        self.start(history, history.known(self.needs or ()))
        return self.result()


Steps = Generator[Proposal, Runs, Found]


class Stepwise(Strategy[Found]):
    """A strategy written as a generator, in which `yield from job.run(points)` runs them."""

    def __init__(
        self,
        steps: Callable[["Stepwise[Found]"], Steps[Found]],
        space: Space,
        purpose: str,
        budget: int,
        needs: Collection[str] | None = None,
    ) -> None:
        self.space, self.purpose, self.budget, self.needs = space, purpose, budget, needs
        self.spent = self.failed = 0
        self._steps = steps(self)
        self._last: Runs | None = None

    @property
    def remaining(self) -> int:
        return self.budget - self.spent

    def run(self, points: Floats, *, uniform: bool = False) -> Steps[Runs]:
        runs = yield Proposal(points, uniform)
        self.spent, self.failed = self.spent + len(runs), self.failed + len(runs.failed)
        return runs

    def start(self, history: History, known: Runs) -> None:
        own = history.job(self.purpose, self.settings)
        ended = np.array([run.state != "pending" and run.job != own for run in known.runs], bool)
        self.earlier = known.where(ended & history.is_uniform(known.runs))
        """Other jobs' runs that are spread evenly over the space."""

    def propose(self, count: int) -> Proposal | None:
        try:
            return next(self._steps) if self._last is None else self._steps.send(self._last)
        except StopIteration as stop:
            self._found: Found = stop.value
            return None

    def observe(self, runs: Runs) -> None:
        self._last = runs

    def result(self) -> Found:
        return self._found
