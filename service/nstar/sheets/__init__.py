"""A table of results becomes curves of points."""
