"""The trained network: an ensemble of perceptrons with two hidden layers, as plain arrays."""

from dataclasses import dataclass, fields
from functools import cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from nstar.arrays import Floats

WEIGHTS = Path(__file__).with_name("weights.npz")
VERSION = 2  # of what the features and the outputs mean

Singles = NDArray[np.float32]


@dataclass(frozen=True, eq=False)
class Network:
    features: tuple[str, ...]  # the names of the inputs, in order
    low: Singles  # features are held to the range that training covered
    high: Singles
    w1: Singles  # (members, inputs, outputs)
    b1: Singles  # (members, 1, outputs)
    w2: Singles
    b2: Singles
    w3: Singles
    b3: Singles

    def __call__(self, features: dict[str, float]) -> Floats:
        """The members' mean outputs, all of which are positive."""
        inputs = np.array([features[name] for name in self.features], np.float32)
        hidden = _activate(
            np.minimum(np.maximum(inputs, self.low), self.high)[None] @ self.w1 + self.b1
        )
        hidden = _activate(hidden @ self.w2 + self.b2)
        outputs = np.logaddexp(0, hidden @ self.w3 + self.b3)
        return np.asarray(outputs.sum(axis=(0, 1), dtype=np.float64) / len(outputs))


def _activate(x: Singles) -> Singles:
    return x + x * np.tanh(x)  # SiLU of 2x


@cache
def shipped_network() -> Network:
    with np.load(WEIGHTS, allow_pickle=False) as saved:
        if saved["version"] != VERSION:
            raise RuntimeError(f"{WEIGHTS} is of version {saved['version']}, not {VERSION}")
        arrays = [saved[field.name] for field in fields(Network)]
    return Network(tuple(arrays[0].tolist()), *arrays[1:])
