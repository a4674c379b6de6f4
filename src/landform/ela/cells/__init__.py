"""A grid of cells over the points, and the chain of moves between them."""
