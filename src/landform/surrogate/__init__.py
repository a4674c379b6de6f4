"""Models of a set of runs, on the unit cube."""
