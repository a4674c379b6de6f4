"""The values of one pass: error, sensitivity, signal and the action that follows."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, Literal, NamedTuple

import numpy as np

from landform.arrays import Floats
from landform.errors import InputError
from landform.feedback.activations import curve
from landform.result import Shown
from landform.space import as_vector


class Signal(NamedTuple):
    error: Floats
    sensitivity: Floats
    signal: Floats


class Action(str):
    """One of the strings "accept", "adjust", "retry" and "reject", with a `reason`."""

    reason: str

    def __new__(
        cls, kind: Literal["accept", "adjust", "retry", "reject"], reason: str = ""
    ) -> "Action":
        action = super().__new__(cls, kind)
        action.reason = reason
        return action


class Traced(NamedTuple):
    """One stage of one pass."""

    name: str
    input: Floats
    output: Floats
    seconds: float
    signal: Floats | None = None  # The way to move its output.


@dataclass(frozen=True, eq=False)
class Feedback(Shown):
    """The values of one pass, for d inputs and k outputs.

    A value that needs a target or a prediction is None if the pass had none.

    Attributes:
        input: The point, of shape (d,).
        trace: The input, output, duration and signal of each stage.
        prediction: The last stage's output, of shape (k,).
        error: The target minus the prediction, unless the pipeline has its own evaluator.
        tolerance: The largest acceptable error of each output.
        sensitivity: The slope of the last transform for each output, or its steepest slope.
        input_sensitivity: The Jacobian J of the prediction, of shape (k, d).
        failure: Why the pass failed, if it did.
        action: What the rule says to do next.
        target: The wanted outputs, of shape (k,).
        mixing: The Jacobian of the last transform, if that transform mixes its inputs.
        saturated: The name of a stage that passes almost no signal back.
    """

    input: Floats
    trace: tuple[Traced, ...] = ()
    prediction: Floats | None = None
    error: Floats | None = None
    tolerance: Floats | None = None
    sensitivity: Floats | None = None
    input_sensitivity: Floats | None = None
    failure: str | None = None
    action: Action | None = None
    target: Floats | None = None
    mixing: Floats | None = None
    saturated: str | None = None

    @property
    def signal(self) -> Floats | None:
        """Error × sensitivity: the direction in which to move the last transform's input.

        It is 0 where the error is 0 or the output is saturated.
        """
        if self.error is None or self.sensitivity is None:
            return None
        return self.error * self.sensitivity if self.mixing is None else self.error @ self.mixing

    @property
    def input_signal(self) -> Floats | None:
        """Jᵀ error: the direction in which to move the inputs."""
        if self.error is None or self.input_sensitivity is None:
            return None
        return self.error @ self.input_sensitivity

    def judged(self, rule: Callable[["Feedback"], Any]) -> "Feedback":
        action = rule(self)
        if action is not None and not isinstance(action, Action):
            action = Action(action)
        return replace(self, action=action)


def usual_rule(feedback: Feedback) -> Action | None:
    """The default rule: retry a failure, accept a small error, reject a dead end, or adjust."""
    if feedback.failure:
        return Action("retry", feedback.failure)
    if feedback.error is None or feedback.tolerance is None:
        return None
    largest = np.abs(feedback.error).max()
    if (np.abs(feedback.error) <= feedback.tolerance).all():
        return Action("accept", f"the error, {largest:.3g}, is within the tolerance")
    if feedback.saturated:
        return Action(
            "reject",
            f"the error is {largest:.3g}, but the stage {feedback.saturated!r} is saturated, so "
            "almost no signal passes; start from smaller inputs or weights",
        )
    if feedback.input_signal is not None and not feedback.input_signal.any():
        return Action(
            "reject", f"the error is {largest:.3g}, and no input has an effect on it here"
        )
    return Action("adjust", f"the error is {largest:.3g}; move the inputs with the signal")


def as_tolerance(tolerance: Any, outputs: int) -> Floats:
    given = as_vector("tolerance", tolerance)
    if (given < 0).any() or len(given) not in (1, outputs):
        raise InputError(
            f"tolerance needs one number, or one per output, and none negative: got {tolerance!r}"
        )
    return np.broadcast_to(given, outputs)


def error_unit(tolerance: Floats) -> Floats | float:
    """What errors are compared in: each output's tolerance, unless one of them is 0."""
    return tolerance if tolerance.all() else 1.0


def mixing(jacobian: Floats) -> Floats | None:
    """The Jacobian, unless each output has an input of its own."""
    is_square = jacobian.shape[0] == jacobian.shape[1]
    return (
        None if is_square and np.array_equal(jacobian, np.diag(jacobian.diagonal())) else jacobian
    )


def slopes_of(jacobian: Floats) -> Floats:
    """One slope per output: its own if each has its own input, else the size of its steepest."""
    if mixing(jacobian) is None:
        return jacobian.diagonal().copy()
    lengths: Floats = np.linalg.norm(jacobian, axis=1)
    return lengths


def error_sensitivity(prediction: Any, target: Any, activation: str = "sigmoid") -> Signal:
    """Return the error, the sensitivity and their product, the signal.

    The error is target − prediction, and the sensitivity is the activation's slope. The signal is
    the output delta of backpropagation (Rumelhart, Hinton and Williams 1986). The slope
    comes from the prediction alone: ŷ(1 − ŷ) for "sigmoid", 1 − ŷ² for "tanh", 1 or 0 for "relu",
    and 1 for "identity". Arrays are handled element by element.

    Examples:
        >>> [float(value) for value in error_sensitivity(0.5, 1.0)]
        [0.5, 0.25, 0.125]
    """
    shape = curve(activation)
    predicted, wanted = (
        as_vector(name, np.ravel(value)).reshape(np.shape(value))
        for name, value in [("prediction", prediction), ("target", target)]
    )
    if predicted.ndim and wanted.ndim and predicted.shape != wanted.shape:
        raise InputError(
            f"target needs the prediction's shape, {predicted.shape}: got {wanted.shape}"
        )
    impossible = predicted[(predicted < shape.lowest) | (predicted > shape.highest)]
    if impossible.size:
        raise InputError(
            f"a prediction of {impossible[0]} cannot come from a {activation}; name its activation"
        )
    error, slope = wanted - predicted, shape.slope_at_output(predicted)[()]
    return Signal(error, slope, error * slope)
