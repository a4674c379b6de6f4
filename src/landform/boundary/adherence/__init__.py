"""Walking along a boundary in jumps that end on an ellipsoid."""
