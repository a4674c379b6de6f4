"""Which inputs matter: at a point, over a space, or in a table."""

from landform.ranking.influence import sensitivity
from landform.ranking.result import Sensitivity

__all__ = ["Sensitivity", "sensitivity"]
