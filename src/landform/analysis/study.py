"""`study`: everything that one budget of runs can show about a problem."""

from copy import copy
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from landform.analysis.landscape import Analysis, analyze
from landform.analysis.twins import synthesize
from landform.arrays import check_flag
from landform.blackbox.problem import Problem, is_problem_file
from landform.blackbox.session import FIRST_RUNS
from landform.boundary import BoundaryMap, map_problem
from landform.boundary.explorer import MAX_RUNS
from landform.errors import InputError, MissingExtraError, check_count
from landform.files import PathLike
from landform.origin import recorded
from landform.ranking import Sensitivity
from landform.result import Shown, result_dict
from landform.runs import History
from landform.runs.limits import Limits
from landform.space import Seed, as_seed
from landform.surrogate.cube import Cube
from landform.twin.function import Twin

LEAST_BUDGET = 20  # Tuned.
_SAMPLED_WITH_LIMITS = 0.6  # Tuned.
_SAMPLED_WITH_VERDICTS = 0.3
"""A verdict says little about the landscape, and its boundary takes more runs than a number's."""


@dataclass(frozen=True, eq=False)
class Study(Shown):
    """The result of `study`. `runs` has the share of the budget that each purpose got, and
    `skipped` the reason for each part that is missing. `combined` maps where any limit breaks, and
    `boundaries` has a map for each output with a limit."""

    problem: str
    runs: dict[str, int]
    analysis: Analysis
    boundaries: tuple[BoundaryMap, ...]
    twin: Twin | None
    skipped: dict[str, str]
    combined: BoundaryMap | None = None
    best_passing: tuple[dict[str, Any], float] | None = None  # Its inputs, and its objective.

    @property
    def sensitivity(self) -> Sensitivity | None:
        return self.analysis.sensitivity

    @property
    def boundary(self) -> BoundaryMap | None:
        """The first of `boundaries`."""
        return self.boundaries[0] if self.boundaries else None

    @property
    def summary(self) -> str:
        parts = [self.sensitivity, self.analysis, self.combined]
        return " ".join(part.summary for part in parts if part)

    @property
    def notes(self) -> tuple[str, ...]:
        of_maps = self.combined.notes if self.combined else ()
        return tuple(dict.fromkeys([*self.analysis.notes, *of_maps]))

    @property
    def evaluations(self) -> int:
        return sum(self.runs.values())

    def to_dict(self) -> dict[str, Any]:
        """Plain values for JSON."""
        return result_dict(
            self,
            problem=self.problem,
            runs=self.runs,
            analysis=self.analysis.to_dict(),
            combined=self.combined and self.combined.to_dict(),
            boundaries=[each.to_dict() for each in self.boundaries],
            twin=self.twin and self.twin.to_dict(),
            skipped=self.skipped,
        )

    def __repr__(self) -> str:
        parts = [self.analysis, *filter(None, [self.combined, self.twin])]
        lines = [f"Study of {self.problem} in {sum(self.runs.values()):,} runs", *map(repr, parts)]
        return "\n".join(lines + [f"No {part}: {why}" for part, why in self.skipped.items()])


@recorded
def study(
    problem: Problem | PathLike,
    *,
    budget: int,
    objective: str | None = None,
    twin: bool = True,
    rng: Seed = 0,
) -> Study:
    """Sample a problem, measure its landscape, rank its inputs, map where it fails, build a twin.

    Only sampling and the boundary search make runs, and together at most `budget`. Sampling gets
    60% where an output has a limit, 30% where the answer is a verdict, and else all of it. The
    features, ranking and twin come from the sample; the map learns from every run.
    With the problem's journal, a study that is repeated or given a larger budget reuses its runs.
    With a budget of 0, it is made from the journal's runs alone.

    Args:
        problem: A `Problem`, or its file.
        objective: The output whose landscape is measured; by default the first.
        twin: Whether to build one, which needs the `torch` extra.

    >>> study("brake.toml", budget=300).boundary.volume  # doctest: +SKIP
    """
    check_count("budget", budget, least=LEAST_BUDGET if budget else 0)
    check_flag("twin", twin)
    rng = as_seed(rng)
    if not isinstance(problem, Problem):
        if not is_problem_file(problem):
            raise InputError(f"problem needs a Problem or a .toml file: got {problem!r:.200}")
        problem = Problem.load(problem, run=budget > 0)
    problem.blackbox.needs(objective)
    limits = [output.name for output in problem.outputs if output.has_limit]
    if limits:
        Cube(problem.bounds)  # It refuses too many inputs.
    if problem.blackbox.journal is None and budget:
        problem = replace(problem, blackbox=copy(problem.blackbox))
        problem.blackbox.memory = History(problem.bounds, problem.outputs)
    sampled = _sample(problem, budget, bool(limits), rng) if budget else 0
    runs = replace(
        problem.blackbox.history(problem.bounds).space_filling(), source=problem.path.name
    )
    analysis, combined, maps = analyze(runs, objective=objective), None, tuple[BoundaryMap, ...]()
    if limits or runs.verdicts:
        combined = map_problem(problem, budget=budget - sampled, rng=rng)
        maps = tuple(map(combined.only, limits)) if limits[1:] else (combined,)
    skipped, made = {}, None
    if not combined:
        skipped["boundary"] = "Give an output fails_below or fails_above to map where it fails."
    if runs.verdicts:
        skipped["twin"] = "It needs an answer that is a number."
    elif twin:
        try:
            made = synthesize(runs, objective=objective, rng=rng)
        except MissingExtraError as error:
            skipped["twin"] = f"To get one, {error}."
        except InputError as error:
            skipped["twin"] = f"It cannot be built: {str(error).removesuffix('.')}."
    spent = {"sample": sampled, "boundary": combined.evaluations if combined else 0}
    best = _best_passing(problem, analysis) if limits else None
    return Study(problem.path.name, spent, analysis, maps, made, skipped, combined, best)


def _best_passing(problem: Problem, analysis: Analysis) -> tuple[dict[str, Any], float] | None:
    runs, limits = problem.blackbox.history(problem.bounds).known(), Limits.of(problem.outputs)
    y = runs.y[:, runs.column(analysis.table.objective)]
    rows = np.flatnonzero((limits.margins(limits.answers(runs)) > 0).all(axis=1) & ~np.isnan(y))
    if runs.verdicts or not len(rows):
        return None
    row = rows[y[rows].argmax() if analysis.maximize else y[rows].argmin()]
    return runs.space.by_name(runs.codes[row]), float(y[row])


def _sample(problem: Problem, budget: int, has_limits: bool, rng: int) -> int:
    """Run the space-filling share, and return its size."""

    def size(share: float) -> int:
        return max(round(share * budget), budget - MAX_RUNS)

    n = size(_SAMPLED_WITH_LIMITS) if has_limits else budget
    # Only runs can show that the answer is a verdict.
    if not has_limits and len(problem.outputs) <= 1:
        first = max(size(_SAMPLED_WITH_VERDICTS), FIRST_RUNS)
        if problem.blackbox.sample(problem.bounds, first, rng=rng).verdicts:
            return first
    problem.blackbox.sample(problem.bounds, n, rng=rng)
    return n
