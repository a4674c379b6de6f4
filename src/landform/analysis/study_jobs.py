"""Which jobs a problem calls for, and how they share one budget.

Each job learns from all earlier runs. The optimizer follows the map, whose runs lie along the
limits, where the best design usually is. A job's share counts what the journal has already, so a
larger budget continues a smaller one.
"""

from collections import Counter
from collections.abc import Callable
from typing import Any

import numpy as np

from landform.arrays import is_rounding_only
from landform.blackbox.problem import Problem
from landform.blackbox.sampling import Sampling
from landform.blackbox.session import FIRST_RUNS, Progress, Session
from landform.blackbox.strategy import Strategy
from landform.boundary.explorer import MAX_RUNS
from landform.boundary.strategy import BoundarySearch
from landform.errors import InputError
from landform.optimization.goal import Goal
from landform.optimization.strategy import Optimization
from landform.ranking.modelled import fit_runs
from landform.reliability import Reliability
from landform.reliability.strategy import ReliabilitySearch
from landform.runs import History, Runs
from landform.space.listing import all_points

_SAMPLED = (0.15, 0.25, 0.4)  # Tuned. The map adds some evenly spread runs of its own.
_GOOD_ENOUGH = 0.9  # Tuned. A surrogate's quality.
_SAMPLED_LATER = 0.6  # Tuned. Of a large budget, since a map then gains little from a run.
_LARGE_PER_INPUT = 50  # Tuned.
_OPTIMIZED = 0.1  # Tuned.
_OPTIMIZED_WITHOUT_MAP = 0.3  # Tuned.
_FEWEST_OPTIMIZED = 5  # Tuned.
_MOST_OPTIMIZED = 100  # Tuned. The optimizer's own time would then be most of a study's.
_KEPT_FOR_PROBABILITY = 0.1  # Tuned.
_MOST_LISTED = 1000  # Tuned.
_COMMON = 0.01  # Tuned. A map sees too little of a rarer failure.


class Jobs:
    """Makes each job's strategy for a given budget. Making this checks them all, before any run."""

    def __init__(self, problem: Problem, objective: str | None, seed: int) -> None:
        self.space, self.outputs = problem.bounds, problem.outputs
        self._objective, self._seed = objective, seed
        self._points = all_points(self.space, _MOST_LISTED)
        problem.blackbox.needs(objective)
        self.has_limits = any(output.has_limit for output in self.outputs)
        if self.has_limits:
            self.boundary(0)
        if self.has_limits and self.space.distributed:
            self.reliability(0)
        self.no_design = self._why_no_design()

    def sample(self, size: int) -> Sampling:
        """In a small finite space, no point comes twice."""
        if self._points is None:
            return Sampling(self.space, size, rng=self._seed)
        return Sampling(self.space, min(size, len(self._points)), rng=self._seed, stepwise=True)

    def is_exhausted(self, history: History) -> bool:
        """Whether every point of a finite space has been run."""
        ended = {run.x for run in history.known().runs if run.state != "pending"}
        return self._points is not None and len(ended) >= len(self._points)

    def boundary(self, budget: int) -> BoundarySearch:
        budget = min(budget, MAX_RUNS)
        return BoundarySearch(self.space, self.outputs, budget, follow=False, rng=self._seed)

    def reliability(self, budget: int) -> ReliabilitySearch:
        return ReliabilitySearch(self.space, self.outputs, budget, rng=self._seed)

    def optimize(self, budget: int) -> Optimization:
        options: dict[str, Any] = {"objective": self._objective, "rng": self._seed}
        return Optimization(self.space, self.outputs, budget, follow=False, **options)

    def can_fail(self, history: History) -> bool:
        """Only runs can show that the answer is a verdict."""
        return self.has_limits or history.known().verdicts

    def has_design(self, history: History) -> bool:
        return not self.no_design and not history.known().verdicts

    def is_hard(self, runs: Runs) -> bool:
        """Whether the output that is analyzed varies, and its surrogate is poor."""
        y = runs.y[:, runs.column(self._objective)]
        codes, y = runs.codes[np.isfinite(y)], y[np.isfinite(y)]
        if runs.verdicts or len(y) < 2 or is_rounding_only(y):
            return False
        return fit_runs(self.space, codes, y, "y")[0].quality < _GOOD_ENOUGH

    def _why_no_design(self) -> str | None:
        if not set(self.space.free) - set(self.space.distributed):
            return "Every input is fixed or has a distribution, so there is nothing to choose."
        try:
            self.optimize(0)
        except InputError as error:
            return f"It cannot be searched for: {str(error).removesuffix('.')}."
        goal = Goal.of(self.outputs, self._objective, None, None) if self.outputs else None
        for output in self.outputs:
            is_goal = goal and output.name == goal.objective
            if is_goal and output.fails_below is not None and not output.maximize:
                return (
                    f"{output.name} fails when it is low, and nothing says that high is better. If "
                    "it is, add maximize = true to that output."
                )
        return None


def is_common(found: Reliability) -> bool:
    return found.probability + found.crash_share >= _COMMON


def spend(
    jobs: Jobs, session: Session, budget: int, report: Callable[[Progress], None] | None
) -> None:
    """Make runs until the history has `budget` of them in all, or no job can use more."""
    purse, history = _Purse(session, budget, report), session.history
    _sample_first(jobs, purse, history, budget)
    can_fail, has_design = jobs.can_fail(history), jobs.has_design(history)
    has_probability = can_fail and bool(jobs.space.distributed)
    for_design = 0
    if has_design:
        share = round(budget * (_OPTIMIZED if can_fail else _OPTIMIZED_WITHOUT_MAP))
        share = min(max(share, _FEWEST_OPTIMIZED), _MOST_OPTIMIZED)
        for_design = max(share - purse.spent_by(jobs.optimize), 0)
    kept, is_mapped = for_design, can_fail
    if has_probability:
        kept += round(_KEPT_FOR_PROBABILITY * budget)
        purse.run(jobs.reliability, purse.left - kept)
        is_mapped = is_common(jobs.reliability(0).concluded(history))
    if is_mapped:
        purse.run(jobs.boundary, purse.left - kept)
    if not jobs.is_exhausted(history):
        purse.sample(jobs, purse.left - kept)
    if has_design:
        purse.run(jobs.optimize, for_design)
    if has_probability:  # The other jobs' runs may have unsettled it.
        purse.run(jobs.reliability, purse.left)


def _sample_first(jobs: Jobs, purse: "_Purse", history: History, budget: int) -> None:
    """A map's runs say little of the rest of the space, so the sample grows while the surrogate is
    poor."""
    large = max(budget - _LARGE_PER_INPUT * len(jobs.space.free), 0)
    for share in _SAMPLED:
        size = max(round(share * (budget - large) + _SAMPLED_LATER * large), FIRST_RUNS)
        even = history.space_filling(of_any_job=True)
        if share > _SAMPLED[0] and not (purse.left and jobs.has_limits and jobs.is_hard(even)):
            return
        purse.sample(jobs, size - len(even))


def purposes(history: History) -> Counter[str]:
    """How many runs were made for each job."""
    return Counter(run.purpose for run in history.known(None).runs if run.state != "pending")


class _Purse:
    """Gives jobs new runs from what is left, and reports their progress as that of one job."""

    def __init__(
        self, session: Session, budget: int, report: Callable[[Progress], None] | None
    ) -> None:
        self._session, self._history = session, session.history
        self._budget, self._report = budget, report
        self._stored = len(self._history.known(None))

    @property
    def left(self) -> int:
        return max(self._budget - len(self._history.known(None)), 0)

    def sample(self, jobs: Jobs, new: int) -> None:
        design = jobs.sample(self._budget)
        design.start(self._history, self._history.known(None))
        self._drive(jobs.sample(design.size_with(self._granted(new))))

    def run(self, strategy_for: Callable[[int], Strategy[Any]], new: int) -> None:
        """A job's budget counts its stored runs too. It may have failed ones to make again."""
        self._drive(strategy_for(self.spent_by(strategy_for) + self._granted(new)))

    def spent_by(self, strategy_for: Callable[[int], Strategy[Any]]) -> int:
        unfunded = strategy_for(0)
        job = self._history.job(unfunded.purpose, unfunded.settings)
        return sum(run.job == job for run in self._history.known(None).runs)

    def _granted(self, new: int) -> int:
        return min(max(new, 0), self.left)

    def _drive(self, strategy: Strategy[Any]) -> None:
        known = self._history.known(None)
        total = max(self._budget, len(known))
        failed_before = 0  # Of the job's own stored runs, which `known` counts already.

        def report(own: Progress) -> None:
            nonlocal failed_before
            if own.done == own.reused:
                failed_before = own.failed
            done = min(len(known) + own.done - own.reused, total)
            failed = len(known.failed) + own.failed - failed_before
            if self._report:
                self._report(Progress(own.purpose, total, done, self._stored, failed))

        if strategy.budget:
            self._session.then(strategy, report).drive(strategy)
