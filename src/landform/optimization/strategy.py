"""The search as a strategy: between the stored runs and its own view of them."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from landform.arrays import Flags
from landform.blackbox import as_blackbox
from landform.blackbox.adaptive import Adaptive
from landform.blackbox.box import direction_of
from landform.blackbox.strategy import Proposal
from landform.errors import InputError
from landform.optimization.domain import Domain
from landform.optimization.explanation import explain
from landform.optimization.goal import Goal, check_goal
from landform.optimization.learner import Learner
from landform.optimization.observations import Observations
from landform.optimization.result import Optimum
from landform.optimization.search import propose
from landform.origin import recorded
from landform.parallel import serial_products
from landform.runs.limits import rules_of
from landform.runs.records import Output, Runs
from landform.space import Bounds, Seed, Space, as_space

MAX_RUNS = 50_000  # A limit, set above real use.
_REPLAYED = 400  # Tuned. A job that is resumed within so many runs goes on exactly.
_WARM_UP = 12  # Tuned. Enough of them to learn the metrics again.


@recorded
def optimize(
    f: Any,
    bounds: Bounds,
    *,
    budget: int,
    objective: str | int | None = None,
    maximize: bool | None = None,
    limits: Mapping[str, tuple[float | None, float | None]] | None = None,
    batch: int | None = None,
    rng: Seed = 0,
) -> Optimum:
    """Find the best design that passes its limits, from few runs.

    Each output has Gaussian processes of its own: one of the whole space, and one of the runs near
    the best, in a learned metric. A run goes where E[max(best − y, 0)] · P(passes)² is highest
    (Gardner et al. 2014), over the space or within a trust region. docs/optimization.md has more.

    Args:
        f: A function or `BlackBox`. It returns a number, or several by name.
        bounds: An input with a distribution is held at its median.
        budget: How many runs to make. Earlier ones in the journal are used too, and are free.
            With 0, the result is made from those alone.
        objective: Which output, by name or position. By default it is the first that has no limit
            or is declared with `maximize`.
        maximize: By default lower is better, unless the output is declared otherwise.
        limits: Each output's passing range, with None for an open end. A design on an end fails.
            By default they are those that the outputs declare.
        batch: How many runs are chosen together, and so can be made in parallel. By default,
            as many as the black box can make at once.

    >>> def can(x):
    ...     radius, height = x
    ...     return {"metal": radius * (radius + height), "volume": radius**2 * height}
    >>> found = optimize(can, [(0.5, 3), (0.5, 4)], budget=20, limits={"volume": (2, None)})
    >>> round(found.y, 2), found.x.round(1).tolist(), found.binding
    (3.0, [1.0, 2.0], ('volume',))
    """
    blackbox, maximize = as_blackbox(f), direction_of(f, maximize)
    options: dict[str, Any] = {"objective": objective, "maximize": maximize, "limits": limits}
    return blackbox.drive(
        Optimization(as_space(bounds), blackbox.outputs, budget, batch=batch, rng=rng, **options)
    )


class Optimization(Adaptive[Optimum]):
    """With `follow`, a resumed job makes the very runs of an unbroken one, and starts slower."""

    purpose = "optimize"

    def __init__(
        self,
        space: Space,
        outputs: Sequence[Output],
        budget: int,
        *,
        objective: str | int | None = None,
        maximize: bool | None = None,
        limits: Any = None,
        batch: int | None = None,
        rng: Seed = 0,
        follow: bool = True,
    ) -> None:
        super().__init__(space, budget, batch, rng)
        if budget > MAX_RUNS:
            raise InputError(f"budget is past the limit of {MAX_RUNS:,}: got {budget:,}")
        check_goal(objective, maximize, limits)
        self._wanted = objective, maximize, limits
        self._domain = Domain(space, self.seed)
        self._replayed = _REPLAYED if follow and budget else _WARM_UP
        self._learner: Learner | None = None
        rules = sorted(map(str, rules_of((), limits)))
        self.settings = f"{objective} {bool(maximize)} {rules} {self.seed}"
        if outputs:
            goal = Goal.of(outputs, *self._wanted)
            self.needs = goal.outputs
            self.settings = f"{goal.objective} {goal.maximize} {goal.limits} {self.seed}"

    def choose(self, count: int, generator: np.random.Generator) -> Proposal | None:
        ended, _, runs, learner = self._view()
        waiting = self.runs.codes[self._is_pending()]
        pending = self._domain.cube.inward(waiting[self._domain.is_held(waiting)])
        x, repeat = propose(learner, runs, pending, count, generator)
        if not len(x) and repeat is None and not len(pending):
            # Every design has been run, but a lone crash may have been bad luck.
            is_lone = np.bincount(runs.designs)[runs.designs] == 1
            return Proposal(ended.codes[is_lone & runs.eligible & ~runs.answered][:count])
        codes = self._domain.codes(x)
        # From its codes, since the way through the cube may round.
        return Proposal(codes if repeat is None else np.r_[ended.codes[[repeat]], codes])

    def result(self) -> Optimum:
        ended, goal, runs, learner = self._view()
        if goal is None:
            crashes = f": all {len(ended):,} failed" if len(ended) else ""
            raise InputError(f"no run has an answer yet{crashes}")
        evaluations = min(self.evaluations, self.budget or self.evaluations)
        with serial_products(2):
            return explain(ended, goal, runs, learner, evaluations, len(self.runs) - len(ended))

    def _is_pending(self) -> Flags:
        """Also a run that was told with only some of the outputs that are needed."""
        known, y = self.runs, self.runs.y
        failed = np.array([run.state == "failed" for run in known.runs], bool)
        if not np.isnan(y).all():
            y = y[:, list(map(known.column, Goal.of(known.outputs, *self._wanted).outputs))]
        return np.asarray(np.isnan(y).any(axis=1) & ~failed)

    def _view(self) -> tuple[Runs, Goal | None, Observations, Learner]:
        """The runs that have ended: first other jobs', and then its own, in an order that parallel
        runs do not change. There is no goal until one has answered."""
        known, domain = self.runs, self._domain
        own = np.array([run.job == self._job for run in known.runs], bool)
        places = np.where(own, [run.place for run in known.runs], -1)
        rows = np.argsort(places, kind="stable")
        rows = rows[~self._is_pending()[rows]]
        records = [known.runs[row] for row in rows.tolist()]
        ended = replace(known, codes=known.codes[rows], y=known.y[rows], _runs=records)
        goal, y, ranges = None, np.full((len(rows), 1), np.nan), np.array([[-np.inf, np.inf]])
        if not np.isnan(ended.y).all():
            if ended.verdicts:
                raise InputError(
                    "the function answers true or false, and an objective needs a number"
                )
            goal = Goal.of(ended.outputs, *self._wanted)
            y = ended.y[:, [ended.column(name) for name in goal.outputs]] * goal.signs
            ranges = goal.ranges
        # Its own runs may have been told at a rounded median.
        eligible = domain.is_held(ended.codes) | own[rows]
        runs = Observations(domain.cube.inward(ended.codes), y, eligible, ranges)
        self._learner = self._learner or Learner(domain, int((~own[rows]).sum()), self._replayed)
        return ended, goal, runs, self._learner
