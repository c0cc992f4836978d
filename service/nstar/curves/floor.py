"""err = a·n^-b + c with a, c ≥ 0, by least squares weighted by n (Figueroa et al. 2012).

For a fixed b the best a and c have a closed form, so only b is searched: over a grid that spans
every plausible value, then for the root of the loss's derivative beside the best grid point.
There is no starting guess, and so no wrong minimum to land in.
"""

from typing import Any, NamedTuple

import numpy as np

from nstar.arrays import Floats

_EXPONENTS = np.geomspace(0.002, 8, 64)


class FloorFit(NamedTuple):
    """err = height · (n / n_last)^-b + c."""

    height: float
    b: float
    c: float
    n_last: float

    @property
    def a(self) -> float:
        return float(self.height * self.n_last**self.b)

    def at(self, n: Floats) -> Floats:
        return self.height * (n / self.n_last) ** -self.b + self.c


def _positive(value: Any) -> Any:
    """max(value, 0), for a number or an array."""
    return (value + abs(value)) / 2


def _height_and_floor(y: float, t: Any, ty: Any, tt: Any, with_floor: bool) -> tuple[Any, Any]:
    """The best y ≈ height·t + c, from weighted means of y, t, t·y and t²."""
    variance = _positive(tt - t * t) + 1e-15 * tt  # rounding can leave it at or below 0
    c = _positive(y - t * _positive(ty - t * y) / variance) * with_floor
    return _positive(ty - c * t) / tt, c


def fit_floor(n: Floats, err: Floats) -> FloorFit:
    """A curve that does not fall gets its weighted mean; two sizes cannot show a floor."""
    n_last, with_floor = float(n[-1]), len(n) > 2
    x = np.log(n_last / n)
    w = n / n.sum()
    wy = w * err
    weights = np.array([w, wy, w * x, wy * x])
    y = float(wy.sum())

    terms = np.exp(x[:, None] * _EXPONENTS)
    t, ty = weights[:2].dot(terms)
    tt = w.dot(terms * terms)
    height, c = _height_and_floor(y, t, ty, tt, with_floor)
    best = int((c * (2 * y - c) + height * height * tt).argmax())  # mean y², less the loss

    def solve(b: float) -> tuple[float, float, float]:
        """Height, floor, and the derivative of the loss in b up to a positive factor."""
        term = np.exp(b * x)
        t, ty, xt, xty = weights.dot(term).tolist()
        tt, _, xtt, _ = weights.dot(term * term).tolist()
        height, c = _height_and_floor(y, t, ty, tt, with_floor)
        return height, c, height * xtt + c * xt - xty

    b = _EXPONENTS.item(best)
    height, c, slope = solve(b)
    far = _EXPONENTS.item(min(best + 1, len(_EXPONENTS) - 1) if slope < 0 else max(best - 1, 0))
    far_slope = solve(far)[2]
    # False position, with Anderson and Björck's scaling. It spares the overhead of scipy.optimize.
    while slope * far_slope < 0 and abs(step := slope * (far - b) / (slope - far_slope)) > 1e-9:
        height, c, new_slope = solve(b + step)
        if new_slope * slope < 0:
            far, far_slope = b, slope
        else:
            shrink = 1 - new_slope / slope
            far_slope *= shrink if shrink > 0 else 0.5
        b, slope = b + step, new_slope
    fit = FloorFit(height, b, c, n_last)
    falls = ty[best] - t[best] * y > 1e-13 * t[best] * y
    return fit if falls else FloorFit(0.0, 0.0, y, n_last)
