"""The strategy of `sample`: a space-filling design, of which stored runs may be a part."""

from collections import defaultdict, deque
from collections.abc import Collection
from dataclasses import replace
from typing import Any

import numpy as np

from landform.arrays import MAX_CELLS, MAX_ROWS, Floats
from landform.blackbox.strategy import Proposal, Strategy
from landform.errors import check_count
from landform.runs.history import History
from landform.runs.records import SPACE_FILLING, Run, Runs, codes_of, keys_of
from landform.space import Method, Seed, Space, as_seed, unit_design

_DRAWS_PER_POINT = 8  # Tuned. Enough to meet nearly every point of a space that is used up.
_LEAST_DRAWS = 256  # Tuned.


class Sampling(Strategy[Runs]):
    """With `stepwise`, it proposes only as many points at a time as it is asked for."""

    purpose = SPACE_FILLING

    def __init__(
        self,
        space: Space,
        budget: int,
        method: Method = "sobol",
        rng: Seed = 0,
        *,
        needs: Collection[str] | None = None,
        stepwise: bool = False,
    ) -> None:
        check_count("n", budget, least=0)
        self.space, self.budget, self.needs, self._stepwise = space, budget, needs, stepwise
        rng = as_seed(rng)
        self.settings = f"{method} {rng} {budget if method == 'lhs' else ''}"
        self._points = space.from_unit(unit_design(space, max(budget, 1), method, rng))[:budget]
        if stepwise and method != "lhs":
            self._points = _without_repeats(space, self._points, method, rng)
        self._runs: dict[int, Run] = {}
        self._asked: list[int] = []

    def start(self, history: History, known: Runs) -> list[Run]:
        self.history, self._known = history, known
        job, keys = history.job(self.purpose, self.settings), keys_of(self.space, self._points)
        # By place, since a run that was made elsewhere may be at a rounded point.
        self._runs = {r.place: r for r in known.runs if r.job == job and r.place < self.budget}
        taken = {run.id for run in self._runs.values()}
        alike: dict[tuple[Any, ...], deque[Run]] = defaultdict(deque)
        for run in known.runs:
            if run.id not in taken:
                alike[run.x].append(run)
        for place, key in enumerate(keys):
            if place not in self._runs and alike.get(key):
                self._runs[place] = alike[key].popleft()
        self._stand_in(history, known, keys)
        for place, run in self._runs.items():
            if run.design != history.design:
                stored = history.runs[run.id]
                history.add(stored._replace(design=history.design, job=job, place=place))
        self._missing = deque(place for place in range(self.budget) if place not in self._runs)
        return [self._runs[place] for place in sorted(self._runs)]

    def _stand_in(self, history: History, known: Runs, keys: list[tuple[Any, ...]]) -> None:
        """After the bounds have changed: where a new point lies within the old ones, an old run
        within the new ones is as even a draw, and takes its place."""
        for design, space in history.other_designs().items():
            taken = {run.id for run in self._runs.values()}
            old = [run for run in known.runs if run.design == design and run.id not in taken]
            spare = sorted(
                (run for run in old if run.purpose == SPACE_FILLING), key=lambda r: r.place
            )
            points = (
                [Run(key, self.purpose, known.runs[0].outcome) for key in keys] if spare else []
            )
            within = np.flatnonzero(space.contains(codes_of(space, points))).tolist()
            places = [place for place in within if place not in self._runs]
            self._runs |= dict(zip(places, spare, strict=False))

    def size_with(self, new: int) -> int:
        """Once started: the size of the design that needs so many new runs, up to its own."""
        return self._missing[new] if new < len(self._missing) else self.budget

    def propose(self, count: int) -> Proposal | None:
        count = min(count, len(self._missing)) if self._stepwise else len(self._missing)
        self._asked = [self._missing.popleft() for _ in range(count)]
        return Proposal(self._points[self._asked], True, self._asked) if self._asked else None

    def observe(self, runs: Runs) -> None:
        self._runs |= dict(zip(self._asked, runs.runs, strict=True))

    def result(self) -> Runs:
        runs = (
            [self._runs[place] for place in sorted(self._runs)] if self.budget else self._known.runs
        )
        ended = [run for run in runs if run.state != "pending"]
        found = Runs.of(self.space, self.history.outputs, ended)
        if len(ended) < len(runs):
            return replace(
                found, notes=(f"{len(runs) - len(ended):,} more runs are still pending.",)
            )
        return found


def _without_repeats(space: Space, points: Floats, method: Method, rng: Seed) -> Floats:
    """In a finite space of equally likely points, each comes once before any comes again."""
    varying = set(np.flatnonzero(space.low < space.high).tolist())
    is_weighted = len(space.logs) or space.distributed or space.correlation
    if (
        is_weighted
        or varying - set(space.discrete)
        or len(np.unique(points, axis=0)) == len(points)
    ):
        return points
    count = max(_DRAWS_PER_POINT * len(points), _LEAST_DRAWS)
    count = min(count, MAX_ROWS, MAX_CELLS // len(space))
    drawn = space.from_unit(unit_design(space, count, method, rng))
    firsts = np.sort(np.unique(drawn, axis=0, return_index=True)[1])
    return drawn[np.resize(firsts, len(points))]
