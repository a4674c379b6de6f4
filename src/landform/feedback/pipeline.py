"""Named stages in a row, with a trace of everything that passes through them."""

import time
from collections.abc import Callable, Iterable, Mapping
from copy import copy
from dataclasses import replace
from functools import reduce
from typing import Any

import numpy as np

from landform.errors import InputError, RunError
from landform.feedback.signal import Feedback, Traced, as_tolerance, usual_rule
from landform.feedback.stages import Function, Stage
from landform.runs import Floats
from landform.space import as_vector


def _difference(prediction: Floats, target: Floats) -> Floats:
    return target - prediction


class Pipeline:
    """input → stages → prediction → error → sensitivity → signal → action. It changes no weight.

    Args:
        stages: Stages or plain functions, in a list or in a mapping by name.
        tolerance: The largest error that is accepted, for all outputs or for each.
        evaluator: From the prediction and the target to the error.
        rule: From the `Feedback` to an `Action`.

    >>> from landform.feedback import Dense
    >>> found = Pipeline([Dense([[1.0], [-1.0]], activation="sigmoid")]).run([2, 2], target=1)
    >>> found.signal.tolist(), found.input_signal.tolist(), found.action
    ([0.125], [0.125, -0.125], 'adjust')
    """

    def __init__(
        self,
        stages: Iterable[Any] | Mapping[str, Any],
        *,
        tolerance: Any = 1e-6,
        evaluator: Callable[[Floats, Floats], Any] = _difference,
        rule: Callable[[Feedback], Any] = usual_rule,
    ) -> None:
        named = (
            stages.items() if isinstance(stages, Mapping) else ((None, stage) for stage in stages)
        )
        self.stages = tuple(_as_stage(name, stage) for name, stage in named)
        if not self.stages:
            raise InputError("stages needs at least one stage")
        self._tolerance, self._evaluator, self._rule = tolerance, evaluator, rule

    def run(self, x: Any, target: Any = None) -> Feedback:
        """One pass. A stage that fails or gives no number ends it, with the action "retry"."""
        start = value = as_vector("x", x)
        trace, jacobians = [], []
        try:
            for stage in self.stages:
                began = time.perf_counter()
                output = np.array(stage.forward(value.copy()), np.float64, ndmin=1)
                trace.append(Traced(stage.name, value, output, time.perf_counter() - began))
                value = _finite(output, "it gave no number")
            for stage, step in zip(self.stages, trace, strict=True):
                jacobians.append(
                    _finite(stage.jacobian(step.input, step.output), "its slopes are not finite")
                )
        except RunError as error:
            return Feedback(
                start, tuple(trace), failure=f"the stage {stage.name!r} failed: {error}"
            ).judged(self._rule)
        found = Feedback(
            start,
            tuple(trace),
            prediction=value,
            sensitivity=self.stages[-1].sensitivity(value, jacobians[-1]),
            input_sensitivity=reduce(np.matmul, reversed(jacobians)),
        )
        if target is not None:
            wanted = as_vector("target", target)
            if len(wanted) not in (1, len(value)):
                raise InputError(
                    f"target needs {len(value)} values, one an output: got {len(wanted)}"
                )
            errors = as_vector("the evaluator's error", self._evaluator(value, wanted))
            if len(errors) != len(value):
                raise InputError(
                    f"the evaluator must give {len(value)} errors, one an output: got {len(errors)}"
                )
            found = replace(
                found, error=errors, tolerance=as_tolerance(self._tolerance, len(value))
            )
        return found.judged(self._rule)


def _as_stage(name: str | None, given: Any) -> Stage:
    stage = copy(given) if isinstance(given, Stage) else Function(given)
    stage.name = name or stage.name
    return stage


def _finite(values: Floats, otherwise: str) -> Floats:
    if not np.isfinite(values).all():
        raise RunError(otherwise)
    return values
