"""A model with corners: the least, over a few groups, of the greatest of some smooth pieces."""
