"""The tree learners, compiled by numba."""
