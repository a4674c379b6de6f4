"""Twins: cheap functions that agree with a set of runs, or that have a target's features.

Nothing is imported here, so that a saved twin loads without the code that trains one.
"""
