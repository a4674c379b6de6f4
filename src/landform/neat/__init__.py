"""NEAT, a conflict-aware optimizer. This module is its NumPy back end.

For Torch, import `NEAT` from `landform.neat.torch`; for Keras, from `landform.neat.keras`.
"""

from landform.neat.aggregation import aggregate
from landform.neat.config import Config
from landform.neat.numpy import (
    State,
    diagnostic_snapshot,
    init,
    player_step,
    reset_diagnostics,
    step,
)

__all__ = [
    "Config",
    "State",
    "aggregate",
    "diagnostic_snapshot",
    "init",
    "player_step",
    "reset_diagnostics",
    "step",
]
