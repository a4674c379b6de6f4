"""Bring outputs to their targets in few runs, by acting on the signal and reusing sensitivities."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from landform.arrays import Floats
from landform.blackbox import as_blackbox
from landform.blackbox.strategy import Steps, Stepwise
from landform.errors import InputError, RunError
from landform.feedback import Pipeline, Steering
from landform.feedback.signal import Feedback, as_tolerance, usual_rule
from landform.plain import with_names
from landform.runs.records import Output, Runs, explain
from landform.space import Bounds, Space, as_space, as_vector, unit_design
from landform.steering.search import TargetSearch

_RUNS_PER_INPUT = 20  # Tuned.
_STARTS_TRIED = 256  # Tuned. Where the middle breaks a constraint, the nearest of so many is taken.


def steer(
    f: Callable[..., Any],
    bounds: Bounds,
    *,
    target: Any,
    start: Any = None,
    tolerance: Any = None,
    budget: int | None = None,
) -> Steering:
    """Find inputs within the bounds that bring each output to its target.

    The Jacobian J is measured once, by finite differences. Each step is the shortest one that J
    predicts will remove the error, limited to a trust region (Powell 1970). A step costs one run,
    which is also used to update J (Broyden 1965). J is measured again only when the steps stop
    helping. If the search gets stuck, it restarts once from the best of a few points spread over
    the input space, and then tries other values of any integers and choices.

    Args:
        f: A function, a `BlackBox` or a `Pipeline`. A pipeline's exact Jacobian costs no runs.
        bounds: The inputs and their ranges.
        target: A number, a list with one value per output, or a mapping by output name. Outputs
            that a mapping leaves out are free.
        start: The first point, as a list or a mapping by name. An input that is left out starts in
            the middle of its range.
        tolerance: The largest acceptable error, in the same form as `target` or as one number for
            all outputs. The default is 0.1% of each target, or of the first error if the target
            is 0.
        budget: The maximum number of runs. For d inputs the default is 20 (d + 2), plus 20 for each
            option of a choice.

    Returns:
        The closest point that was found, and whether it reached the targets.

    Examples:
        >>> found = steer(lambda x: x[0] * x[1], [(0, 5), (0, 5)], target=9, tolerance=1e-6)
        >>> found.converged, found.x.round(2).tolist()
        (True, [3.0, 3.0])
    """
    space = as_space(bounds)
    x = _start(space, start)
    blackbox = as_blackbox(f)
    if blackbox.outputs:
        target, tolerance = with_names(target), with_names(tolerance)
    if isinstance(target, Mapping):
        for name in target:
            blackbox.needs(name)  # A misspelt name is refused before it has cost a run.
    goals = as_vector("target", list(target.values()) if isinstance(target, Mapping) else target)
    if isinstance(tolerance, Mapping):
        tolerance = _in_order(tolerance, target, blackbox.outputs)
    within = None if tolerance is None else as_tolerance(tolerance, len(goals))
    exact = f.jacobian if isinstance(f, Pipeline) and f.is_exact else None

    def steps(job: Stepwise[Steering]) -> Steps[Steering]:
        first, failures = yield from _first_run(job, x)
        columns = _columns(first, target, len(goals))
        usual = 1e-3 * np.abs(np.where(goals == 0, np.abs(first.y[0, columns]) + 1e-12, goals))
        limits = usual if within is None else within
        search = TargetSearch(job, columns, goals, limits, x, first.y[0], exact)
        status, reason = yield from search.run()
        names, (best, outputs) = tuple(first.outputs[c].name for c in columns), search.closest
        passes = [replace(s, input=space.decode(s.input)) for s in (*failures, *search.steps)]
        return Steering(
            space.decode(best),
            outputs,
            goals,
            status,
            reason,
            tuple(passes),
            job.spent,
            names,
            space,
        )

    if budget is None:
        budget = _RUNS_PER_INPUT * (len(x) + 2 + int(space.levels.sum()))
    return blackbox.drive(Stepwise(steps, space, "steer", budget))


def _in_order(tolerance: Mapping[str, Any], target: Any, outputs: Sequence[Output]) -> list[Any]:
    """Tolerances by name, in the order of the targets."""
    names = list(target) if isinstance(target, Mapping) else [output.name for output in outputs]
    if not names and len(tolerance) == 1:  # The outputs get their names from the first run.
        return list(tolerance.values())
    if set(tolerance) != set(names):
        raise InputError(f"tolerance must name the same outputs as target: got {list(tolerance)}")
    return [tolerance[name] for name in names]


def _start(space: Space, start: Any) -> Floats:
    start = with_names(start) if space.names else start
    if start is not None and not isinstance(start, Mapping):
        return space.point("start", start)
    given, middle = dict(start or {}), np.full((1, len(space)), 0.5)
    others = middle
    if space.require:
        others = unit_design(space, _STARTS_TRIED, "sobol", 0)
        others = np.r_[middle, others[np.argsort(np.linalg.norm(others - middle, axis=1))]]
    points = [
        dict(zip(space, x, strict=True)) | given for x in space.objects(space.from_unit(others))
    ]
    return space.point("start", points[space.allows(space.rows("start", points)).argmax()])


def _first_run(job: Stepwise[Steering], x: Floats) -> Steps[tuple[Runs, list[Feedback]]]:
    failures = []
    while (runs := (yield from job.run(x[None]))).failed:
        failures.append(Feedback(x, failure=runs.failed[0].outcome.failure).judged(usual_rule))
        if len(failures) == 3 or not job.remaining:
            raise RunError(
                f"the start fails, so choose another. {explain(runs.failed[0], job.space)}"
            )
    return runs, failures


def _columns(runs: Runs, target: Any, count: int) -> list[int]:
    if runs.verdicts:
        raise InputError("steering needs numbers, but the black box answers true or false")
    if isinstance(target, Mapping):
        return [runs.column(name) for name in target]
    if count != len(runs.outputs):
        names = ", ".join(output.name for output in runs.outputs)
        raise InputError(
            f"target needs a value for each of {names}, or names: got {count} value(s)"
        )
    return list(range(count))
