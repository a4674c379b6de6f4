"""Activations whose slope follows from their output."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy.special import expit

from landform.arrays import Floats
from landform.errors import check_choice


class Curve(NamedTuple):
    apply: Callable[[Floats], Floats]
    slope_at_output: Callable[[Floats], Floats]
    lowest: float
    highest: float


_CURVES = {
    "sigmoid": Curve(expit, lambda out: out * (1 - out), 0, 1),
    "tanh": Curve(np.tanh, lambda out: 1 - out * out, -1, 1),
    "relu": Curve(lambda value: np.maximum(value, 0), lambda out: np.heaviside(out, 0), 0, np.inf),
    "identity": Curve(lambda value: value, np.ones_like, -np.inf, np.inf),
}


def curve(activation: str) -> Curve:
    check_choice("activation", activation, tuple(_CURVES))
    return _CURVES[activation]
