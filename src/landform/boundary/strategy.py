"""The search for a boundary as a strategy, which takes up where the stored runs leave off."""

from collections import defaultdict, deque
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from landform.blackbox.adaptive import MAX_BATCH
from landform.blackbox.strategy import Proposal, Strategy
from landform.boundary.explorer import MAX_RUNS, Explorer
from landform.boundary.result import BoundaryMap
from landform.errors import check_count
from landform.runs.history import History
from landform.runs.limits import Limits
from landform.runs.records import Output, Run, Runs, codes_of, find_output, keys_of
from landform.space import Space, as_seed


class BoundarySearch(Strategy[BoundaryMap]):
    """`options` are those of `Explorer`.

    A job's own stored runs are first followed step by step, so that it goes on as if it had never
    stopped. If they are not what it would have asked for, as on another machine or after a setting
    was rounded, it learns from them all at once instead. Without `follow`, it always does.
    """

    purpose = "boundary"

    def __init__(
        self,
        space: Space,
        outputs: tuple[Output, ...],
        budget: int,
        *,
        objective: str | int | None = None,
        threshold: Any = None,
        above: bool = False,
        limits: Any = None,
        batch: int = 0,
        follow: bool = True,
        **options: Any,
    ) -> None:
        check_count("budget", budget, least=0)
        self.space, self.budget, self.batch, self._follows = space, budget, batch, follow
        self._limits = Limits.of(outputs, limits, threshold, above, objective)
        self.needs = self._limits.needs
        options["rng"] = as_seed(options.get("rng", 0))
        self._new: Callable[[], Explorer] = lambda: Explorer(
            space, budget=budget or MAX_RUNS, limits=self._limits, **options
        )
        self._explorer = self._new()
        column = find_output(outputs, self._limits.outputs[0]) if outputs else objective or 0
        self.settings = f"{self._explorer.settings} {column}"
        self._asked: list[int] = []
        self._owed: list[int] = []  # Probes that were asked for before the job stopped.

    def start(self, history: History, known: Runs) -> Sequence[Run]:
        self._history, job = history, history.job(self.purpose, self.settings)
        # Another batch would ask for other points, so a job that is resumed keeps its first one.
        after, self.batch = history.begin(job, self.batch)
        own = sorted((run for run in known.runs if run.job == job), key=lambda r: (r.place, r.id))
        others = [run for run in known.runs if run.job != job]
        if not self.budget or not self._follows:
            after = max(history.runs, default=0)
        own, beyond = own[: self.budget or MAX_RUNS], own[self.budget or MAX_RUNS :]
        earlier = [run for run in others if run.id <= after]
        self._later = [run for run in others if run.id > after] + beyond
        self._learn_from(earlier)
        if self.budget and self._follows and self._follow(own):
            return own
        self._explorer = self._new()
        self._learn_from(earlier + self._later)
        self._later = []
        self._adopt(own, counted=True)
        usable = {run.id for run in known.runs}
        again = [r for r in history.runs.values() if r.job == job and r.id not in usable]
        again = [
            run._replace(outcome=run.outcome._replace(values=(), failure=None)) for run in again
        ]
        self._owed = list(self._adopt(again[: max(self.budget - len(own), 0)], counted=True))
        return own

    def _follow(self, own: list[Run]) -> bool:
        stored: dict[tuple[Any, ...], deque[Run]] = defaultdict(deque)
        for run in own:
            stored[run.x].append(run)
        left, explorer = len(own), self._explorer
        while left:
            ids = explorer.ask_ids(min(self.batch or 1, MAX_BATCH))
            keys = keys_of(self.space, explorer.codes(ids))
            found = {
                id_: stored[key].popleft()
                for id_, key in zip(ids, keys, strict=True)
                if stored[key]
            }
            left -= len(found)
            if left and len(found) < max(len(ids), 1):
                return False
            self._owed = [id_ for id_ in ids if id_ not in found]
            for id_, run in found.items():
                if run.state != "pending":
                    explorer.tell(id_, self._answer(run))
        return True

    def _learn_from(self, runs: list[Run]) -> None:
        """From all the runs, or an even selection of very many, in an order of their own."""
        order = np.lexsort(codes_of(self.space, runs).T[::-1])[:: len(runs) // MAX_RUNS + 1]
        runs = [runs[row] for row in order]
        uniform = self._history.is_uniform(runs)
        self._adopt([runs[row] for row in np.argsort(~uniform, kind="stable")], counted=False)

    def _adopt(self, runs: list[Run], *, counted: bool) -> range:
        pending = np.array([run.state == "pending" for run in runs], bool)
        known = codes_of(self.space, runs), list(map(self._answer, runs))
        return self._explorer.adopt(
            *known, self._history.is_uniform(runs), pending, counted=counted
        )

    def _answer(self, run: Run) -> Any:
        """The number or verdict of a lone output, or a number for each of several."""
        if not run.outcome.values:
            return None
        answers = [run.outcome.values[column] for column in self._columns(run)]
        return answers if answers[1:] else answers[0]

    def _columns(self, run: Run) -> list[int]:
        outputs = self._history.outputs or Runs.of(self.space, (), [run]).outputs
        if not self.needs:
            return [find_output(outputs, self._limits.position)]
        return [find_output(outputs, name) for name in self.needs]

    def propose(self, count: int) -> Proposal | None:
        explorer = self._explorer
        self._asked, self._owed = self._owed or explorer.ask_ids(min(count, MAX_BATCH)), []
        if not self._asked:
            return None
        uniform = np.array(list(map(explorer.is_uniform, self._asked)))
        return Proposal(explorer.codes(self._asked), uniform)

    def observe(self, runs: Runs) -> None:
        for id_, run in zip(self._asked, runs.runs, strict=True):
            self._explorer.tell(id_, self._answer(run))

    def result(self) -> BoundaryMap:
        self._learn_from(self._later)
        found, outputs = self._explorer.result(), self._history.outputs
        if self.needs or not outputs:
            return found
        name = outputs[find_output(outputs, self._limits.position)].name
        limits = Limits((found.limits.rules[0]._replace(output=name),))
        return replace(found, limits=limits, notes=(*self._limits.unused(outputs), *found.notes))
