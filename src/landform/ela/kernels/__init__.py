"""Compiled loops. They pick indices and stream sums; none of them defines a feature."""
