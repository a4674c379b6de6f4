"""The stages of a pipeline. Each maps a vector to a vector, and knows its slopes."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from landform.arrays import Floats
from landform.blackbox import as_blackbox
from landform.blackbox.strategy import Stepwise
from landform.errors import InputError, RunError
from landform.feedback.activations import curve
from landform.feedback.signal import slopes_of
from landform.ranking.differences import unit_slopes
from landform.space import Bounds, Space, as_space, as_vector


class Stage(ABC):
    """The base class of stages. In your own, raise `RunError` from `forward` if a run fails."""

    name: str

    @abstractmethod
    def forward(self, x: Floats) -> Floats: ...

    @abstractmethod
    def jacobian(self, x: Floats, output: Floats) -> Floats:
        """Shape (outputs, inputs), at an input and the output that it gave."""

    def sensitivity(self, output: Floats, jacobian: Floats) -> Floats:
        """The slope of its last transform, one per output."""
        slopes = self.activation_slopes(output)
        return slopes_of(jacobian) if slopes is None else slopes

    def activation_slopes(self, output: Floats) -> Floats | None:
        """If it ends in an activation: the slope of that, for each output."""
        return None


class Activation(Stage):
    """Applies "sigmoid", "tanh", "relu" or "identity" to each element."""

    def __init__(self, activation: str, name: str | None = None) -> None:
        self._curve, self.name = curve(activation), name or activation

    def forward(self, x: Floats) -> Floats:
        return self._curve.apply(x)

    def jacobian(self, x: Floats, output: Floats) -> Floats:
        return np.diag(self.activation_slopes(output))

    def activation_slopes(self, output: Floats) -> Floats:
        return self._curve.slope_at_output(output)


class Dense(Stage):
    """Computes activation(x @ weights + bias).

    `weights` has one row per input and one column per output.
    """

    def __init__(
        self, weights: Any, bias: Any = 0.0, activation: str = "identity", name: str = "dense"
    ) -> None:
        self.weights = as_vector("weights", np.ravel(weights)).reshape(len(weights), -1)
        self.bias, self._curve, self.name = as_vector("bias", bias), curve(activation), name
        if len(self.bias) not in (1, self.weights.shape[1]):
            raise InputError(
                f"bias needs {self.weights.shape[1]} values, one per output: got {len(self.bias)}"
            )

    def forward(self, x: Floats) -> Floats:
        if len(x) != len(self.weights):
            raise InputError(
                f"the stage {self.name!r} takes {len(self.weights)} values: got {len(x)}"
            )
        return self._curve.apply(x @ self.weights + self.bias)

    def jacobian(self, x: Floats, output: Floats) -> Floats:
        return (self.weights * self._curve.slope_at_output(output)).T

    def activation_slopes(self, output: Floats) -> Floats:
        return self._curve.slope_at_output(output)


class Function(Stage):
    """A function or `BlackBox`. Its slopes cost two runs per input, within `bounds` if given."""

    def __init__(
        self, f: Callable[..., Any], bounds: Bounds | None = None, name: str | None = None
    ) -> None:
        self._blackbox, self._box = as_blackbox(f), None if bounds is None else as_space(bounds)
        self.name = name or str(getattr(f, "__name__", "function"))
        if self._blackbox.journal and bounds is None:
            raise InputError("a black box with a journal needs its bounds")

    def _around(self, x: Floats) -> Space:
        reach = np.where(x == 0, 1.0, np.abs(x)) / 20
        return self._box or Space.box(x - reach, x + reach, None)

    def forward(self, x: Floats) -> Floats:
        box = self._around(x)
        point = box.point(f"the input of {self.name!r}", x)[None]
        runs = self._blackbox.drive(Stepwise(lambda job: job.run(point), box, "feedback", 2))
        if runs.failed:
            raise RunError(runs.failed[0].outcome.failure)
        output: Floats = runs.y[0]
        return output

    def jacobian(self, x: Floats, output: Floats) -> Floats:
        box = self._around(x)
        measure = partial(
            unit_slopes, x=x, y=output, outputs=list(range(len(output))), central=True, widen=False
        )
        slopes = self._blackbox.drive(Stepwise(measure, box, "feedback", 8 * len(x)))
        return box.slopes_from_unit(slopes, x)


class TorchFunction(Stage):
    """A Torch function or module. Its slopes come from autograd, and change no `.grad`."""

    def __init__(self, f: Callable[..., Any], name: str | None = None) -> None:
        self._f, self.name = f, name or str(getattr(f, "__name__", type(f).__name__))

    def _tensor(self, x: Floats) -> Any:
        import torch

        like = next(
            iter(getattr(self._f, "parameters", tuple)()), torch.empty(0, dtype=torch.float64)
        )
        return torch.tensor(x, dtype=like.dtype, device=like.device)

    def forward(self, x: Floats) -> Floats:
        output: Floats = self._f(self._tensor(x)).double().numpy(force=True).ravel()
        return output

    def jacobian(self, x: Floats, output: Floats) -> Floats:
        from torch.autograd.functional import jacobian

        found: Any = jacobian(self._f, self._tensor(x))  # type: ignore[no-untyped-call]
        return np.reshape(found.double().numpy(force=True), (len(output), len(x)))
