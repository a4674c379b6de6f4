"""`study`: everything that one budget of runs can show about a problem."""

from contextlib import ExitStack
from copy import copy
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from landform.blackbox import Problem, read_journal
from landform.blackbox.records import SPACE_FILLING
from landform.blackbox.session import FIRST_RUNS
from landform.boundary import BoundaryMap, map_problem
from landform.boundary.cube import Cube
from landform.boundary.explorer import MAX_RUNS
from landform.errors import InputError, MissingExtraError, check_count
from landform.feedback import Sensitivity
from landform.files import PathLike
from landform.runs import check_flag
from landform.space import Seed, as_box, check_seed, sample
from landform.studies.analysis import Analysis, analyze
from landform.studies.sources import is_problem_file
from landform.studies.twins import synthesize
from landform.twin.function import Twin

FORMAT_VERSION = 1
LEAST_BUDGET = 20
_SAMPLED_WITH_LIMITS = 0.6
_SAMPLED_WITH_VERDICTS = 0.3
"""A verdict says little about the landscape, and its boundary takes more runs than a number's."""


@dataclass(frozen=True, eq=False)
class Study:
    """The result of `study`. `runs` has the share of the budget that each purpose got, and
    `skipped` the reason for each part that is missing. There is a map for each output's limit."""

    problem: str
    runs: dict[str, int]
    analysis: Analysis
    boundaries: tuple[BoundaryMap, ...]
    twin: Twin | None
    skipped: dict[str, str]

    @property
    def sensitivity(self) -> Sensitivity | None:
        return self.analysis.sensitivity

    @property
    def boundary(self) -> BoundaryMap | None:
        """The first of `boundaries`."""
        return self.boundaries[0] if self.boundaries else None

    def to_dict(self) -> dict[str, Any]:
        """Plain values for JSON."""
        return {
            "format_version": FORMAT_VERSION,
            "problem": self.problem,
            "runs": self.runs,
            "analysis": self.analysis.to_dict(),
            "boundaries": [each.to_dict() for each in self.boundaries],
            "twin": self.twin and self.twin.to_dict(),
            "skipped": self.skipped,
        }

    def __repr__(self) -> str:
        parts = [self.analysis, *self.boundaries, *filter(None, [self.twin])]
        lines = [f"Study of {self.problem} in {sum(self.runs.values()):,} runs", *map(repr, parts)]
        return "\n".join(lines + [f"No {part}: {why}" for part, why in self.skipped.items()])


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
    features, ranking and twin come from the sample; each map learns from every run before it.
    With the problem's journal, a study that is repeated or given a larger budget reuses its runs.

    Args:
        problem: A `Problem`, or its file.
        objective: The output whose landscape is measured; by default the first.
        twin: Whether to build one, which needs the `torch` extra.

    >>> study("brake.toml", budget=300).boundary.volume  # doctest: +SKIP
    """
    check_count("budget", budget, least=LEAST_BUDGET)
    check_flag("twin", twin)
    check_seed(rng)
    if not isinstance(problem, Problem):
        if not is_problem_file(problem):
            raise InputError(f"problem needs a Problem or a .toml file: got {problem!r:.200}")
        problem = Problem.load(problem)
    problem.blackbox.check_objective(objective)
    if any(output.has_limit for output in problem.outputs):
        Cube(as_box(problem.bounds))  # It refuses too many inputs.
    with ExitStack() as stack:
        if problem.blackbox.journal is None:  # The parts share their runs through it.
            problem = replace(problem, blackbox=copy(problem.blackbox))
            problem.blackbox.journal = Path(stack.enter_context(TemporaryDirectory()), "runs")
        sampled, limits = _sample(problem, budget, rng)
        assert problem.blackbox.journal
        runs = read_journal(problem.blackbox.journal, SPACE_FILLING)
        analysis = analyze(runs, objective=objective)
        analysis = replace(analysis, table=replace(analysis.table, source=problem.path.name))
        rest = budget - sampled
        maps = tuple(
            map_problem(problem, budget=share, objective=name, rng=rng)
            for at, name in enumerate(limits)
            if (share := (rest + at) // len(limits))
        )
    skipped, made = {}, None
    if not limits:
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
    spent = {"sample": sampled, "boundary": sum(each.evaluations for each in maps)}
    return Study(problem.path.name, spent, analysis, maps, made, skipped)


def _sample(problem: Problem, budget: int, rng: Seed) -> tuple[int, list[str | None]]:
    """Run the space-filling share. Returns its size, and the outputs that have a boundary."""

    def size(share: float, maps: int) -> int:
        return max(round(share * budget), budget - maps * MAX_RUNS)

    limits: list[str | None] = [output.name for output in problem.outputs if output.has_limit]
    n = size(_SAMPLED_WITH_LIMITS, len(limits)) if limits else budget
    points = sample(problem.bounds, n, method="sobol", rng=rng)
    with problem.blackbox.session(as_box(problem.bounds), SPACE_FILLING, n) as session:
        # Only runs can show that the answer is a verdict.
        first = session.run(points[: max(size(_SAMPLED_WITH_VERDICTS, 1), FIRST_RUNS)])
        if first.verdicts:
            return len(first), [None]
        session.run(points[len(first) :])
    return n, limits
