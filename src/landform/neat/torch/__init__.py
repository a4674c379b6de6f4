"""NEAT for Torch: the optimizer, and player mode's gradient for any other optimizer."""

from landform.errors import MissingExtraError

try:
    import torch  # noqa: F401
except ImportError as error:
    raise MissingExtraError("torch") from error

from landform.neat.torch.gradients import backward
from landform.neat.torch.optimizer import NEAT

__all__ = ["NEAT", "backward"]
