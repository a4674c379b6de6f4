"""Twins: cheap functions with the landscape features of a target.

Nothing is imported here, so that a saved twin loads without the code that trains one.
"""
