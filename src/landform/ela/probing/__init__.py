"""The function itself, for the groups that run it."""
