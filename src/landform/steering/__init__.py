"""Bringing outputs to their targets in few runs."""

from landform.steering.targets import steer

__all__ = ["steer"]
