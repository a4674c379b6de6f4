"""Named stages in a row, with a trace of everything that passes through them."""

import time
from collections.abc import Callable, Iterable, Mapping
from copy import copy
from dataclasses import replace
from functools import reduce
from typing import Any

import numpy as np

from landform.arrays import Flags, Floats
from landform.errors import InputError, RunError
from landform.feedback.signal import Feedback, Traced, as_tolerance, mixing, usual_rule
from landform.feedback.stages import Dense, Function, Stage
from landform.space import as_vector

_SATURATED = 1e-3  # Tuned. The slope of an activation, below which it hardly responds.


def _difference(prediction: Floats, target: Floats) -> Floats:
    return target - prediction


class Pipeline:
    """A chain of stages that computes a prediction, and compares it with a target.

    One pass goes from the input through the stages to the prediction, and then to the error, the
    sensitivity, the signal and an action. It never changes a weight.

    Args:
        stages: `Stage` objects or plain functions, in a list or in a mapping by name.
        tolerance: The largest acceptable error, as one number or one per output.
        evaluator: A function from the prediction and the target to the error.
        rule: A function from the `Feedback` to an `Action`.

    Examples:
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
        """Make one pass. If a stage fails or returns no number, the action is "retry"."""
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
        is_activated = self.stages[-1].activation_slopes(value) is not None
        found = Feedback(
            start,
            tuple(trace),
            prediction=value,
            sensitivity=self.stages[-1].sensitivity(value, jacobians[-1]),
            input_sensitivity=reduce(np.matmul, reversed(jacobians)),
            mixing=None if is_activated else mixing(jacobians[-1]),
        )
        if target is not None:
            wanted = as_vector("target", target)
            if len(wanted) not in (1, len(value)):
                raise InputError(
                    f"target needs {len(value)} values, one per output: got {len(wanted)}"
                )
            errors = as_vector("the evaluator's error", self._evaluator(value, wanted))
            if len(errors) != len(value):
                raise InputError(
                    f"the evaluator must give {len(value)} errors, one per output: "
                    f"got {len(errors)}"
                )
            tolerance = as_tolerance(self._tolerance, len(value))
            found = replace(
                found,
                trace=_traced_back(trace, jacobians, errors),
                target=np.broadcast_to(wanted, len(value)),
                error=errors,
                tolerance=tolerance,
                saturated=self._saturated(trace, np.abs(errors) > tolerance),
            )
        return found.judged(self._rule)

    def _saturated(self, trace: list[Traced], missed: Flags) -> str | None:
        """The last stage whose activation is flat at all the outputs that matter."""
        for stage, step in zip(self.stages[::-1], trace[::-1], strict=True):
            slopes = stage.activation_slopes(step.output)
            if slopes is None or not missed.any():
                continue
            if ((slopes[missed] if step is trace[-1] else slopes) < _SATURATED).all():
                return stage.name
        return None

    def __call__(self, x: Any) -> Floats:
        """The prediction alone. A stage that fails raises `RunError`."""
        value = as_vector("x", x)
        for stage in self.stages:
            value = _finite(
                np.array(stage.forward(value), np.float64, ndmin=1), "it gave no number"
            )
        return value

    @property
    def is_exact(self) -> bool:
        """Whether every stage knows its slopes, without running a function to measure them."""
        return not any(isinstance(stage, Function) for stage in self.stages)

    def jacobian(self, x: Any) -> Floats:
        """The slopes of the prediction in the input, shape (outputs, inputs)."""
        found = self.run(x)
        if found.input_sensitivity is None:
            raise RunError(found.failure)
        return found.input_sensitivity

    @property
    def weights(self) -> list[Floats]:
        """The `weights` and then the `bias` of each `Dense` stage. Train them in place."""
        return [each for s in self.stages if isinstance(s, Dense) for each in (s.weights, s.bias)]

    def weight_signals(self, found: Feedback) -> list[Floats]:
        """Return the direction in which to move each of `weights`, for a pass with a target.

        The signal is input × error × slope, which is the negative gradient of half the squared
        error (Rumelhart, Hinton and Williams 1986).
        """
        if found.error is None:
            raise InputError("only a pass that had a target, and did not fail, gives a signal")
        signals = []
        for stage, step in zip(self.stages, found.trace, strict=True):
            if isinstance(stage, Dense) and step.signal is not None:
                delta = step.signal * stage.activation_slopes(step.output)
                shared = len(stage.bias) == 1
                signals += [
                    np.outer(step.input, delta),
                    delta.sum(keepdims=True) if shared else delta,
                ]
        return signals


def _traced_back(
    trace: list[Traced], jacobians: list[Floats], signal: Floats
) -> tuple[Traced, ...]:
    steps = []
    for step, jacobian in zip(trace[::-1], jacobians[::-1], strict=True):
        steps.append(step._replace(signal=signal))
        signal = signal @ jacobian
    return tuple(steps[::-1])


def _as_stage(name: str | None, given: Any) -> Stage:
    stage = copy(given) if isinstance(given, Stage) else Function(given)
    stage.name = name or stage.name
    return stage


def _finite(values: Floats, otherwise: str) -> Floats:
    if not np.isfinite(values).all():
        raise RunError(otherwise)
    return values
