"""How likely a black box is to fail, when its inputs follow distributions."""

from landform.reliability.probability import failure_probability
from landform.reliability.result import FailureMode, Reliability, Step

__all__ = ["FailureMode", "Reliability", "Step", "failure_probability"]
