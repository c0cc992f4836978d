"""Does buying a first batch and measuring again beat one purchase? A replay on real curves.

    python -m benchmarks.staging FOLDER [--every K]

FOLDER holds the LCDB training tables (see docs/training.md). The buyer owns about a sixteenth of
a dataset and sees the mean of three runs at each size that it holds. It is charged by the mean
of the other runs. Regret is the excess of what it pays in all, for data and errors, over the
best single purchase in hindsight.
"""

import argparse
from pathlib import Path

import numpy as np

from nstar.answers.optimize import optimize
from nstar.schemas.questions import OptimizeRequest
from training.tables import read_curves

OWNED_SHARE = 1 / 16
RUNS_SEEN = 3
RATIOS = (3, 10, 30, 100)  # |S| · C_err / C_tr, as a multiple of the dataset's size
SETUPS = (0, 0.02, 0.1)  # the cost of placing an order, as a share of the whole dataset's price
POLICIES = ("Buy nothing", "One purchase, `power`", "One purchase, `auto`", "Staged, `auto`")


class Market:
    """One curve, at one set of prices."""

    def __init__(self, curve, ratio, setup):
        self.n, self.largest = curve.n, int(curve.n[-1])
        self.seen, self.true = (_mean(self.n, runs) for runs in np.split(curve.err, [RUNS_SEEN]))
        self.pilot = [int(n) for n in self.n if n <= OWNED_SHARE * self.largest]
        self.weight, self.setup = ratio * self.largest, setup * self.largest

    def advice(self, sizes, method="auto"):
        errors = np.interp(np.log(sizes), np.log(self.n), self.seen)
        costs = {"per_example": 1, "per_error": self.weight, "score_set_size": 1}
        request = OptimizeRequest(
            points=[
                {"n": n, "err": e, "runs": RUNS_SEEN} for n, e in zip(sizes, errors, strict=True)
            ],
            method=method,
            costs=costs | {"setup": self.setup},
            owned=sizes[-1],
            max_n=self.largest,
        )
        return optimize(request)

    def paid(self, n, orders):
        """Counts the pilot's price too, so that a curve that reaches zero error has a cost."""
        err = np.interp(np.log(n), np.log(self.n), self.true)
        return n + orders * self.setup + self.weight * err

    def paid_at_once(self, n):
        return self.paid(n, orders=n > self.pilot[-1])

    def paid_in_stages(self, advice):
        orders = 0
        while advice.first_batch:
            held, orders = advice.first_batch.n, orders + 1
            advice = self.advice([int(n) for n in self.n if n < 0.9 * held] + [held])
        return self.paid(advice.n_star, orders + (advice.additional > 0))


def _mean(n, runs):
    """Over the runs, filling in sizes that none of them reached."""
    counts = np.isfinite(runs).sum(axis=0)
    known = counts > 0
    return np.interp(np.log(n), np.log(n[known]), np.nansum(runs, axis=0)[known] / counts[known])


def replay(market):
    """Each policy's regret, whether it was staged, the stated chance of loss, and the outcome."""
    owned, advice = market.pilot[-1], market.advice(market.pilot)
    sizes = [owned, market.advice(market.pilot, "power").n_star, advice.n_star]
    paid = [*map(market.paid_at_once, sizes), market.paid_in_stages(advice)]
    least = market.paid_at_once(np.union1d(market.n[market.n >= owned], sizes)).min()
    stated = advice.chance_of_loss if advice.additional else np.nan
    return [
        *(np.array(paid) / least - 1),
        advice.first_batch is not None,
        stated,
        paid[2] > paid[0],
    ]


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path)
    parser.add_argument("--every", type=int, default=1, help="replay every K-th curve")
    args = parser.parse_args()
    curves = [c for c in read_curves(args.folder)[0] if c.n[3] <= OWNED_SHARE * c.n[-1]]
    curves = curves[:: args.every]
    results = {
        setup: np.array([replay(Market(c, ratio, setup)) for c in curves for ratio in RATIOS])
        for setup in SETUPS
    }

    print(f"Mean regret on {len(curves):,} curves at {len(RATIOS)} cost ratios\n")
    print(f"| Set-up cost | {' | '.join(POLICIES)} | Staging advised | It won, lost |")
    print("|---|" + "--:|" * (len(POLICIES) + 2))
    for setup, rows in results.items():
        regrets = " | ".join(f"{regret:.1%}" for regret in rows[:, :4].mean(axis=0))
        staged = rows[rows[:, 4] > 0]
        gain = staged[:, 2] - staged[:, 3]
        record = f"{np.mean(gain > 0.01):.0%}, {np.mean(gain < -0.01):.0%}" if len(gain) else ""
        print(f"| {setup:.0%} | {regrets} | {len(staged) / len(rows):.0%} | {record} |")

    print("\n| Stated chance of loss | Purchases | Mean stated | Really lost |\n|---|--:|--:|--:|")
    stated, lost = np.concatenate(list(results.values()))[:, 5:].T
    for low, high in ((0, 0.05), (0.05, 0.15), (0.15, 0.3), (0.3, 1)):
        if (within := (stated >= low) & (stated < high)).any():
            figures = f"{within.sum():,} | {stated[within].mean():.0%} | {lost[within].mean():.0%}"
            print(f"| {low:.0%} to {high:.0%} | {figures} |")


if __name__ == "__main__":
    main()
