"""The best design that passes, from few runs."""

from landform.optimization.result import LimitCheck, Optimum, Tolerance
from landform.optimization.strategy import optimize

__all__ = ["LimitCheck", "Optimum", "Tolerance", "optimize"]
