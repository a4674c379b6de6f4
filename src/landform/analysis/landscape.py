"""From a table of runs to its features and what they indicate."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, cast

import numpy as np

from landform.analysis.atlas import Atlas, locate
from landform.analysis.baselines import Evidence
from landform.analysis.effects import Effect, JointEffect, effect_of, joint_effect_of
from landform.analysis.evidence import evidence_of, with_model
from landform.analysis.findings import UNKNOWN, Finding, interpret
from landform.analysis.repeats import Noise, average_repeats
from landform.analysis.uncertainty import Uncertainty, feature_uncertainty
from landform.arrays import Floats, Indices, is_rounding_only
from landform.blackbox.problem import Problem, is_problem_file
from landform.blackbox.sources import default_runs, load_table
from landform.ela import Design, Features, feature_costs
from landform.ela.arguments import NamedPoints
from landform.ela.design import Scale
from landform.ela.request import Options, Select, resolve
from landform.ela.result import plain_options, without_order
from landform.errors import InputError, check_count
from landform.origin import recorded
from landform.ranking import Sensitivity
from landform.ranking.from_runs import of_table
from landform.result import Shown, result_dict
from landform.runs.tables import Table
from landform.space import Bounds, Seed, Space
from landform.surrogate.surrogate import Fitted, Surrogate

_MATTERS = 0.01  # Tuned. The least share of an input whose effect is worked out.
_MANY_INPUTS = 20  # Tuned. Past this, fitting the halves would be most of a report's time.
_MOST_EFFECTS = 9  # Tuned.


@dataclass(frozen=True, eq=False)
class Analysis(Shown):
    """The result of `analyze`.

    `atlas`, `uncertainty` and the effects take longer, so they are computed on first use.

    Attributes:
        table: The runs as they were read.
        x: The distinct points.
        y: The mean objective at each of them.
        features: The landscape features.
        findings: What the features indicate, in words.
        noise: The scatter between repeated runs, or None if there are none.
        sensitivity: The ranking of the inputs, or None if features were selected.
        surrogate: The model behind the ranking and the findings.
    """

    table: Table
    maximize: bool
    x: Floats
    y: Floats
    features: Features
    findings: tuple[Finding, ...]
    noise: Noise | None
    notes: tuple[str, ...]
    evidence: Evidence
    sensitivity: Sensitivity | None  # None where features were selected.
    design: Design
    box: Space
    options: Options
    surrogate: Surrogate | None  # The model behind the ranking and the findings.

    @property
    def summary(self) -> str:
        """The verdicts of the findings."""
        told = [each.verdict for each in self.findings if each.verdict != UNKNOWN]
        return ". ".join(told or ["Too few runs to tell"]) + "."

    @property
    def evaluations(self) -> int:
        """The runs that were read, and those that feature groups made."""
        return self.table.rows + sum(self.features.evaluations.values())

    @property
    def log_inputs(self) -> tuple[str, ...]:
        return tuple(self.table.inputs[at] for at in self.box.logs)

    @cached_property
    def atlas(self) -> Atlas:
        """The BBOB functions that look most like this one, on these points."""
        y = np.zeros_like(self.y) if is_rounding_only(self.y) else self.y
        return locate(self.box.to_unit(self.x).clip(0, 1), -y if self.maximize else y)

    @cached_property
    def uncertainty(self) -> Uncertainty:
        """The sampling error of each feature that needs only the sample."""
        found = self.features
        names = [name for name in found if name.partition(".")[0] not in found.evaluations]
        if not names:
            return Uncertainty(found, {}, {})
        return feature_uncertainty(
            self.x,
            self.y,
            names,
            bounds=list(self.box.values()),
            maximize=self.maximize,
            scale=cast(Scale, found.scale),
            options=self.options,
            splits=20 if found.d <= _MANY_INPUTS else 10,
        )

    @cached_property
    def effects(self) -> tuple[Effect, ...]:
        """How the objective follows each input that matters, the most influential first."""
        # A value that marks failures would be all that they show.
        if not self.surrogate or not self.sensitivity or self.evidence.placeholders.any():
            return ()
        table, shares = self.table, self.sensitivity.total
        names = [name for name in self.sensitivity.ranking if shares[name] >= _MATTERS]
        return tuple(
            effect_of(self.surrogate, table.codes, table.y, table.inputs.index(name))
            for name in names[:_MOST_EFFECTS]
        )

    @cached_property
    def joint_effect(self) -> JointEffect | None:
        """How it follows the two inputs that act together most, if any clearly do."""
        model, verdicts = self.evidence.model, {finding.verdict for finding in self.findings}
        if not (self.surrogate and self.effects and model and model.pair):
            return None
        if not verdicts & {"Some interaction", "Strong interaction"}:
            return None
        first, second = map(self.table.inputs.index, model.pair)
        return joint_effect_of(self.surrogate, self.table.codes, (first, second))

    @property
    def best(self) -> tuple[dict[str, Any], float]:
        """The inputs of the best point, and its objective. Where the outputs have limits, it is
        the best that passes them, unless none does; see `best_passes`."""
        table = self.table
        return table.space.by_name(table.codes[self.best_runs[0]]), float(self.y[self._best_row])

    @property
    def best_runs(self) -> Indices:
        """The rows of `table` that were run at the best point. Its objective is their mean."""
        return np.flatnonzero((self.table.x == self.x[self._best_row]).all(axis=1))

    @property
    def best_passes(self) -> bool | None:
        """Whether every run at the best point keeps the limits; None if there are none."""
        passed = self.table.passed
        return None if passed is None else bool(passed[self.best_runs].all())

    @cached_property
    def _best_row(self) -> int:
        rows = np.arange(len(self.y))
        if self.table.passed is not None:
            # Adding 0 makes −0 the same bytes as 0.
            failing = {point.tobytes() for point in self.table.x[~self.table.passed] + 0.0}
            passes = np.array([point.tobytes() not in failing for point in self.x + 0.0])
            rows = rows[passes] if passes.any() else rows
        return int(rows[self.y[rows].argmax() if self.maximize else self.y[rows].argmin()])

    def to_dict(self, *, atlas: bool = False, uncertainty: bool = False) -> dict[str, Any]:
        """Plain values for JSON; an undefined feature is None."""
        point, value = self.best
        return result_dict(
            self,
            source=self.table.source,
            rows=self.table.rows,
            points=len(self.y),
            inputs=self.table.inputs,
            objective=self.table.objective,
            unused=self.table.unused,
            categories=self.table.categories,
            maximize=self.maximize,
            scale=self.features.scale,
            options=plain_options(self.features.options),
            best={"inputs": point, "objective": value, "passes": self.best_passes},
            noise=self.noise,
            findings=self.findings,
            sensitivity=self.sensitivity and self.sensitivity.to_dict(),
            features=dict(self.features),
            reasons=self.features.reasons,
            evaluations=self.features.evaluations,
            atlas=self.atlas.to_dict() if atlas else None,
            uncertainty=self.uncertainty.to_dict() if uncertainty else None,
        )

    def __repr__(self) -> str:
        lines = [f"Analysis of {self.table.objective!r} at {len(self.y):,} points"]
        return "\n".join(lines + [f"  {each.topic}: {each.verdict}" for each in self.findings])


@recorded
def analyze(
    table: Any,
    *,
    maximize: bool | None = None,
    select: Select = None,
    scale: Scale = "xy",
    bounds: Bounds | None = None,
    options: Options = None,
    workers: int = 1,
    n: int | None = None,
    budget: int | None = None,
    rng: Seed = 0,
    **reading: Any,
) -> Analysis:
    """Describe the landscape of a table of runs, and rank its inputs.

    Repeated points are averaged, the landscape features are measured, and the findings say in words
    what they mean. Findings always use inputs scaled to the range 0 to 1 and the default options.

    Args:
        table: A path, DataFrame, array or `Table`; a journal, whose evenly spread runs are used; or
            a problem, which is run first.
        maximize: Whether higher values are better.
        select: The features to compute, as in `features`. A selection leaves out the ranking.
        scale: How inputs and output are scaled, as in `features`.
        bounds: The inputs' ranges and kinds. The default comes from the table.
        options: The options of feature groups, as in `features`.
        workers: The number of threads.
        n: For a problem, how many runs to make. The default is 50 per input, and at least 100.
        budget: Further runs of a problem, for selected feature groups that run the function. With
            0, only the problem's journal is used.
        rng: A seed or NumPy generator.
        **reading: The options of `read_table`, such as `objective` and `inputs`.

    Examples:
        >>> x = np.random.default_rng(0).uniform(-5, 5, (200, 2))
        >>> found = analyze(np.c_[x, (x**2).sum(axis=1)])
        >>> [finding.verdict for finding in found.findings[:3]]
        ['No clear trend', 'Strong curvature', 'No interaction seen']
    """
    if budget == 0:
        n, budget = 0, None
    table = Problem.load(table, run=n != 0) if is_problem_file(table) else table
    f = _function_to_run(table, select, options, n, budget)
    check_count("workers", workers, least=1)
    table = load_table(table, reading, bounds=bounds, maximize=maximize, n=n, rng=rng)
    running = {"f": f, "budget": budget, "objective": reading.get("objective"), "rng": rng}
    return analysis_of(table, None, select, scale, options, workers, **running)


def analysis_of(
    table: Table,
    fitted: Fitted | None = None,
    select: Select = None,
    scale: Scale = "xy",
    options: Options = None,
    workers: int = 1,
    **running: Any,
) -> Analysis:
    """A surrogate may be `fitted` already. `running` is for the groups that run the function."""
    maximize, bounds = table.maximize, table.ranges
    if table.declared is not None and not table.categories:
        bounds = table.declared  # The groups that run a problem need its own space.
    if (table.x == table.x[0]).all():
        raise InputError(f"{table.source} needs runs at two different points or more: it has one")

    x, y, noise = average_repeats(table.x, table.y)
    design = Design(NamedPoints(x, table.inputs), bounds=bounds)
    features = design.features(
        y, select, maximize=maximize, scale=scale, options=options, workers=workers, **running
    )
    evidence = evidence_of(table, x, y, design, features, workers)
    notes = [*table.notes, *features.notes]
    if len(table.failed):
        notes.append("Failed runs all tie for worst, so they can look like a plateau or a cliff.")
    if noise:
        notes.append(
            f"Averaged {noise.runs:,} runs at {noise.points:,} repeated "
            f"point{'s' if noise.points > 1 else ''}, which leaves {len(y):,} distinct points."
        )
    if evidence.crowded:
        notes.append(
            "The runs crowd around the best points, as an optimizer's do. The features describe "
            "that area more than the whole range; a space-filling design gives a fairer picture."
        )
    if evidence.crowded_at_worst:
        end, flag = ("low", "minimize") if maximize else ("high", "maximize")
        notes.append(
            f"The runs crowd at the {end} end of {table.objective}, as those of an optimizer that "
            f"looked for it would. If {end} is good, give --{flag} "
            f"(maximize={not maximize} in Python)."
        )
    plane = evidence.fits.get("lin_simple")
    # The columns of a choice's options add up to one.
    choices = (
        sum(len(places) > 1 for places in table.categories.values()) if evidence.d > design.d else 0
    )
    if plane and plane.rank <= evidence.d - choices < design.n - 1:
        notes.append(
            "Some inputs are an exact linear combination of others, so their separate effects "
            "cannot be told apart."
        )
    box = design.box or Space.box(x.min(axis=0), x.max(axis=0), table.inputs)
    ranking = surrogate = None
    if select is None:
        ranking, surrogate = of_table(table, fitted)
        evidence = with_model(evidence, table, surrogate, ranking)
    findings = interpret(evidence, noise, table.objective, y, maximize)
    return Analysis(
        table,
        maximize,
        x,
        y,
        without_order(features, table.unordered),
        findings,
        noise,
        tuple(notes),
        evidence,
        ranking,
        design,
        box,
        options,
        surrogate,
    )


def _function_to_run(
    source: Any, select: Select, options: Options, n: int | None, budget: int | None
) -> Any:
    """Checked first, so that a misspelt name or a missing budget costs no runs."""
    is_problem = isinstance(source, Problem)
    if budget is not None:
        check_count("budget", budget, least=1)
        if not is_problem or not feature_costs(select, n=2, d=1, options=options):
            raise InputError("a budget needs a problem file, and a selected group that runs it")
        if source.bounds.discrete or source.bounds.require:
            raise InputError("the groups that run f need continuous inputs in a box")
        return source.blackbox
    try:
        resolve(select, options, tensors=False)
    except InputError:
        if not is_problem:
            raise
        d = len(source.bounds)
        costs = feature_costs(select, n=n or default_runs(d), d=d, options=options)
        listed = ", ".join(f"{group} up to {runs:,}" for group, runs in costs.items())
        raise InputError(
            f"the selected groups make runs of their own ({listed}). Allow them, or fewer, with "
            "--budget N (budget= in Python)"
        ) from None
    return None
