"""The trained network: a perceptron with two hidden layers, read from plain arrays."""

from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from nstar.arrays import Floats

WEIGHTS = Path(__file__).with_name("weights.npz")

Singles = NDArray[np.float32]


@dataclass(frozen=True, eq=False)
class Network:
    low: Singles  # features are held to the range that training covered
    high: Singles
    w1: Singles
    b1: Singles
    w2: Singles
    b2: Singles
    w3: Singles
    b3: Singles

    def __call__(self, features: Floats) -> Floats:
        held = np.minimum(np.maximum(features, self.low), self.high).astype(np.float32)
        hidden = _activate(held @ self.w1 + self.b1)
        hidden = _activate(hidden @ self.w2 + self.b2)
        return (hidden @ self.w3 + self.b3).astype(np.float64)


def _activate(x: Singles) -> Singles:
    return np.maximum(x, 0)


@cache
def shipped_network() -> Network:
    with np.load(WEIGHTS, allow_pickle=False) as arrays:
        return Network(**arrays)
