"""Random numbers that are spread evenly over orders of magnitude."""

import numpy as np


def log_uniform(rng, least, most) -> float:
    return np.exp(rng.uniform(np.log(least), np.log(most)))


def log_uniform_count(rng, least, most) -> int:
    return round(log_uniform(rng, least, most))
