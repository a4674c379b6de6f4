"""Bring outputs to their targets in few runs, by acting on the signal and reusing sensitivities."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from landform.blackbox import Runs, Session, as_blackbox
from landform.blackbox.records import explain
from landform.errors import InputError, RunError
from landform.feedback.search import Search, Status
from landform.feedback.signal import Feedback, as_tolerance, error_unit, usual_rule
from landform.plain import with_names
from landform.runs import Floats
from landform.space import Bounds, Box, as_box, as_vector


@dataclass(frozen=True, eq=False)
class Steering:
    """The best point found, its `outputs` (those with targets), and one record for each step."""

    x: Floats
    outputs: Floats
    target: Floats
    status: Status
    reason: str
    steps: tuple[Feedback, ...]
    evaluations: int
    names: tuple[str, ...]
    box: Box

    @property
    def converged(self) -> bool:
        return self.status == "reached"

    @property
    def inputs(self) -> tuple[str, ...]:
        return self.box.labels

    def pulls(self, step: Feedback) -> list[tuple[str, float]]:
        """A step's signal in units of each input's range and each output's tolerance, as (input,
        pull), the strongest first. Inputs with little or no pull are left out."""
        if step.error is None or step.tolerance is None or step.input_sensitivity is None:
            return []
        unit = error_unit(step.tolerance)
        pulls = (
            (step.error / unit / unit) @ step.input_sensitivity * self.box.unit_lengths(step.input)
        )
        order = np.argsort(-np.abs(pulls), kind="stable")
        return [
            (self.inputs[at], float(pulls[at]))
            for at in order
            if abs(pulls[at]) > 0.01 * abs(pulls[order[0]])
        ]

    def to_dict(self) -> dict[str, Any]:
        """Plain values for JSON."""

        def named(names: tuple[str, ...], values: Floats | None) -> dict[str, float] | None:
            return None if values is None else dict(zip(names, values.tolist(), strict=True))

        steps = [
            {
                "x": named(self.inputs, step.input),
                "outputs": named(self.names, step.prediction),
                "error": named(self.names, step.error),
                "input_signal": named(self.inputs, step.input_signal),
                "action": step.action,
                "reason": step.action and step.action.reason,
            }
            for step in self.steps
        ]
        found = {"x": named(self.inputs, self.x), "outputs": named(self.names, self.outputs)}
        ending = {"converged": self.converged, "status": self.status, "reason": self.reason}
        return {
            **ending,
            **found,
            "target": named(self.names, self.target),
            "evaluations": self.evaluations,
            "steps": steps,
        }

    def __repr__(self) -> str:
        return f"Steering({self.status} after {self.evaluations} runs, x={self.x})"


def steer(
    f: Callable[..., Any],
    bounds: Bounds,
    *,
    target: Any,
    start: Any = None,
    tolerance: Any = None,
    budget: int | None = None,
) -> Steering:
    """Find inputs inside the bounds at which every output is within `tolerance` of its target.

    The Jacobian J is measured once by finite differences. Each step is then the shortest that J
    says would remove the error, within a trust region (Powell 1970), and costs one run, which also
    corrects J (Broyden 1965). J is measured again only when it stops helping. If the search
    sticks, it starts once more from the best of a few points spread over the box.

    Args:
        target: A number or list with one value an output, or a mapping by output name, which may
            leave outputs out.
        start: A point, as a list or by name. Inputs that are not given start in the middle.
        tolerance: Like `target`, or one number for all; by default 0.1% of each target, or of the
            first error where a target is 0.
        budget: The most runs, by default 20 (d + 2).

    >>> found = steer(lambda x: x[0] * x[1], [(0, 5), (0, 5)], target=9, tolerance=1e-6)
    >>> found.converged, found.x.round(2).tolist()
    (True, [3.0, 3.0])
    """
    box = as_box(bounds)
    middle = box.from_unit(np.full(len(box.low), 0.5))
    start = with_names(start) if box.names else start
    if isinstance(start, Mapping):
        start = dict(zip(box.labels, middle, strict=True)) | dict(start)
    x = middle if start is None else box.point("start", start)
    blackbox = as_blackbox(f)
    if blackbox.outputs:
        target, tolerance = with_names(target), with_names(tolerance)
    for name in target if isinstance(target, Mapping) else ():
        blackbox.check_objective(name)
    goals = as_vector("target", list(target.values()) if isinstance(target, Mapping) else target)
    if isinstance(tolerance, Mapping) and len(tolerance) == len(goals) == 1:
        tolerance = list(tolerance.values())
    elif isinstance(tolerance, Mapping):
        if not isinstance(target, Mapping) or tolerance.keys() != target.keys():
            raise InputError(
                f"tolerance must name the same outputs as target: got {list(tolerance)}"
            )
        tolerance = [tolerance[name] for name in target]
    within = None if tolerance is None else as_tolerance(tolerance, len(goals))
    with blackbox.session(box, "steer", 20 * (len(x) + 2) if budget is None else budget) as session:
        first, failures = _first_run(session, x)
        columns = _columns(first, target, len(goals))
        if within is None:
            within = 1e-3 * np.abs(np.where(goals == 0, np.abs(first.y[0, columns]) + 1e-12, goals))
        search = Search(session, columns, goals, within, x, first.y[0])
        status, reason = search.run()
    names = tuple(first.outputs[column].name for column in columns)
    steps = (*failures, *search.steps)
    return Steering(
        *search.closest, goals, status, reason, steps, session.progress.done, names, box
    )


def _first_run(session: Session, x: Floats) -> tuple[Runs, list[Feedback]]:
    failures = []
    while (runs := session.run(x[None])).failed:
        failures.append(Feedback(x, failure=runs.failed[0].outcome.failure).judged(usual_rule))
        if len(failures) == 3 or not session.remaining:
            raise RunError(
                f"the start fails, so choose another. {explain(runs.failed[0], session.box)}"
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
