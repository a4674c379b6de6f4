"""Models of a set of runs: a Gaussian process, polynomial chaos and trees."""
