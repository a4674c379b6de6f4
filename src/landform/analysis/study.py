"""`study`: everything that one budget of runs can show about a problem."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple

from landform.analysis.landscape import Analysis, analysis_of
from landform.analysis.shared_model import SharedModel, shared_model
from landform.analysis.study_jobs import Jobs, is_common, purposes, spend
from landform.analysis.twins import twin_of
from landform.arrays import check_flag
from landform.blackbox.problem import Problem, is_problem_file
from landform.boundary import BoundaryMap
from landform.errors import InputError, MissingExtraError, check_count
from landform.files import PathLike
from landform.optimization import Optimum
from landform.origin import recorded, with_origin
from landform.ranking import Sensitivity
from landform.ranking.from_runs import of_table
from landform.reliability import Reliability
from landform.result import Shown, result_dict
from landform.runs import History
from landform.runs.records import SPACE_FILLING
from landform.space import Seed, as_seed
from landform.surrogate.surrogate import Surrogate
from landform.twin.function import Twin

LEAST_BUDGET = 20  # Tuned.


class Setup(NamedTuple):
    """What it takes to go on with a study."""

    path: Path
    journal: Path | None
    objective: str | None
    seed: int
    is_elsewhere: bool  # Whether all its runs were made elsewhere, and told.
    is_exhausted: bool  # Whether every point of a finite space has been run.


@dataclass(frozen=True, eq=False, kw_only=True)
class Study(Shown):
    """The result of `study`. A part that is None has its reason in `skipped`.

    Args:
        runs: How many runs were made for each job. Every answer uses them all.
        rankings: By output, which inputs matter: for the analyzed output and the optimized one.
        combined: The map of where any limit breaks. `boundaries` has one for each output.
        reliability: The probability of failure, if some input has a distribution.
        optimum: The best design that passes.
    """

    setup: Setup
    runs: dict[str, int]
    analysis: Analysis
    rankings: dict[str, Sensitivity]
    combined: BoundaryMap | None
    boundaries: tuple[BoundaryMap, ...]
    reliability: Reliability | None
    optimum: Optimum | None
    twin: Twin | None = None
    skipped: dict[str, str]
    _model: SharedModel

    @property
    def problem(self) -> str:
        """The name of its file."""
        return self.setup.path.name

    @property
    def sensitivity(self) -> Sensitivity | None:
        """The ranking for the analyzed output."""
        return self.analysis.sensitivity

    @property
    def surrogate(self) -> Surrogate | None:
        """The model of all runs that the ranking, the findings and the twin stand on."""
        return self.analysis.surrogate

    @property
    def boundary(self) -> BoundaryMap | None:
        """The first of `boundaries`."""
        return self.boundaries[0] if self.boundaries else None

    @property
    def summary(self) -> str:
        parts = [self.reliability or self.combined, self.optimum, self.sensitivity, self.analysis]
        return " ".join(part.summary for part in parts if part)

    @property
    def notes(self) -> tuple[str, ...]:
        parts = [self.analysis, self.combined, self.reliability, self.optimum]
        return tuple(dict.fromkeys(note for part in parts if part for note in part.notes))

    @property
    def evaluations(self) -> int:
        return sum(self.runs.values())

    def with_twin(self) -> "Study":
        """The same study with a twin, or with the reason why there is none. It makes no runs."""
        if "twin" in self.skipped:
            return self
        try:
            return with_origin(
                replace(self, twin=twin_of(self._model, self.setup.seed)), self.origin
            )
        except MissingExtraError as error:
            reason = f"To get one, {error}."
        except InputError as error:
            reason = f"It cannot be built: {str(error).removesuffix('.')}."
        return with_origin(replace(self, skipped=self.skipped | {"twin": reason}), self.origin)

    def to_dict(self) -> dict[str, Any]:
        """Plain values for JSON."""
        parts = {
            name: part.to_dict() if (part := getattr(self, name)) else None
            for name in ("analysis", "combined", "reliability", "optimum", "twin")
        }
        return result_dict(
            self,
            problem=self.problem,
            runs=self.runs,
            rankings={name: each.to_dict() for name, each in self.rankings.items()},
            **parts,
            boundaries=[each.to_dict() for each in self.boundaries],
            skipped=self.skipped,
        )

    def __repr__(self) -> str:
        parts = [self.reliability, self.combined, self.optimum, self.analysis, self.twin]
        lines = [f"Study of {self.problem} in {self.evaluations:,} runs"]
        lines += [repr(part) for part in parts if part]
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
    """Find what matters, where it fails, how likely that is and the best design, on one budget.

    The jobs that the problem calls for take turns, and every answer then comes from all the runs.
    docs/study.md has their shares.

    Args:
        problem: A `Problem`, or its file.
        budget: How many runs there are to be in all. Those in the journal count, so a larger budget
            costs only the difference, and 0 makes no run.
        objective: The output to analyze and optimize. By default the first is analyzed, and the one
            that `optimize` would take is optimized.
        twin: Whether to build one, which needs the `torch` extra.

    >>> study("brake.toml", budget=300).optimum.design  # doctest: +SKIP
    """
    check_count("budget", budget, least=LEAST_BUDGET if budget else 0)
    check_flag("twin", twin)
    seed = as_seed(rng)
    if not isinstance(problem, Problem):
        if not is_problem_file(problem):
            raise InputError(f"problem needs a Problem or a .toml file: got {problem!r:.200}")
        problem = Problem.load(problem, run=budget > 0)
    jobs, blackbox = Jobs(problem, objective, seed), problem.blackbox
    if budget:
        with blackbox.session(problem.bounds, SPACE_FILLING, budget) as session:
            spend(jobs, session, budget, blackbox.progress)
        history = session.history
    else:
        history = blackbox.history(problem.bounds)
    is_elsewhere = not any(run.outcome.seconds for run in history.runs.values())
    setup = Setup(
        problem.path, blackbox.journal, objective, seed, is_elsewhere, jobs.is_exhausted(history)
    )
    found = _concluded(jobs, history, setup)
    return found.with_twin() if twin else found


def _concluded(jobs: Jobs, history: History, setup: Setup) -> Study:
    """From the runs alone, so that the same runs give the same answers however they were made."""
    model = shared_model(history, setup.objective, setup.path.name)
    analysis = analysis_of(model.even, model.fitted)
    skipped, combined, reliability, optimum = {}, None, None, None
    if not jobs.can_fail(history):
        skipped["boundary"] = "Give an output fails_below or fails_above to map where it fails."
    elif jobs.space.distributed:
        reliability = jobs.reliability(0).concluded(history)
        if not is_common(reliability):
            skipped["boundary"] = "Failure is too rare to map, if it happens at all."
            if reliability.modes:
                skipped["boundary"] = "Failure is too rare to map. See its likeliest cases instead."
    if "boundary" not in skipped:
        combined = jobs.boundary(0).concluded(history)

    rankings = {model.even.objective: analysis.sensitivity} if analysis.sensitivity else {}
    if history.known().verdicts:
        rankings = {}  # The map's own ranking is of the same thing, and better.
        skipped["optimum"] = skipped["twin"] = "It needs an answer that is a number."
    elif jobs.no_design:
        skipped["optimum"] = jobs.no_design
    else:
        try:
            optimum = jobs.optimize(0).concluded(history)
        except InputError as error:  # Runs that were made elsewhere may hold no design.
            skipped["optimum"] = f"It is not known: {error}"
    if optimum and optimum.objective not in rankings:
        other = shared_model(history, optimum.objective, setup.path.name)
        rankings[optimum.objective] = of_table(other.even, other.fitted)[0]
    return Study(
        setup=setup,
        runs={SPACE_FILLING: 0, "boundary": 0, **purposes(history)},
        analysis=analysis,
        rankings=rankings,
        combined=combined,
        boundaries=_of_each_output(combined) if combined else (),
        reliability=reliability,
        optimum=optimum,
        skipped=skipped,
        _model=model,
    )


def _of_each_output(combined: BoundaryMap) -> tuple[BoundaryMap, ...]:
    outputs = combined.limits.outputs
    return tuple(map(combined.only, outputs)) if len(outputs) > 1 else (combined,)
