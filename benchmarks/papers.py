"""Reproduces Last (2007), Tables 2 to 4, and Frey and Fisher (1999), Tables 1 to 3.

    python -m benchmarks.papers DATA_FOLDER [--out docs]

The folder holds the UCI sets as CSV, each with its label in `class`. The tables replace those
in OUT/reproduction.md, and the plots go to OUT/images.
"""

import argparse
import re
import statistics
from pathlib import Path

import numpy as np
import vl_convert

import nstar
from benchmarks import published
from benchmarks.tables import heading, row
from nstar.schemas.fits import COST_RATIOS

FORMS = ("power", "linear", "logarithmic", "exponential")
TITLES = ("Power", "Linear", "Logarithmic", "Exponential")
START_PERCENT = 15


class Curve:
    """A measured curve, its fits, and how well its first 15% predicts the rest."""

    def __init__(self, path, learner, protocol, last_percent):
        result = nstar.measure(
            path, "class", learners=[{"name": learner}], protocol={"name": protocol}
        )
        self.points = result.curves[0].points
        self.pool = self.points[-1].n * 100 / last_percent
        self.fit = nstar.fit(points=self.points, method="power")
        start = sum(point.n <= round(self.pool * START_PERCENT / 100) for point in self.points)
        self.backtest = nstar.backtest(
            points=self.points, method="power", fit_points=start, methods=FORMS
        )
        self.power = self.backtest.methods["power"]
        self.r2 = [self.fit.models[form].r2 for form in FORMS]


def beside(ours, theirs, digits, bold=False):
    shown = "none" if ours is None else f"{ours:,.{digits}f}"
    return f"{f'**{shown}**' if bold else shown} ({theirs:,.{digits}f})"


def marking(best, ours, theirs, digits):
    return [beside(o, t, digits, o == best(ours)) for o, t in zip(ours, theirs, strict=True)]


def count_of(condition, items):
    items = list(items)
    return f"{sum(map(condition, items))} of {len(items)}"


def last_tables(curves):
    table_2 = [heading("Dataset", *TITLES)]
    table_3 = [heading("Dataset", "r²", "a", "b", "Chi-square test", "Mean absolute difference")]
    table_4 = [heading("Dataset", "Ratios counted", "Cost difference, %")]
    for name, paper in published.LAST.items():
        curve = curves[name]
        power, fit = curve.power, curve.backtest
        table_2.append(row(name, *marking(max, curve.r2, paper.r2, 2)))
        ours = power.r2, fit.a, fit.b, power.pearson_p_value, power.mean_abs_diff
        theirs = paper.start_r2, paper.a, paper.b, 1, paper.mean_abs_diff
        table_3.append(row(name, *map(beside, ours, theirs, (2, 3, 3, 2, 4))))
        counted = sum(n is not None for n in power.projected_n)
        table_4.append(
            row(name, counted, beside(100 * power.cost_difference, paper.cost_difference, 1))
        )
    overall = statistics.mean(100 * curve.power.cost_difference for curve in curves.values())
    table_4.append(row("Overall", "", beside(overall, published.LAST_OVERALL, 1)))
    wins = count_of(lambda curve: curve.r2[0] == max(curve.r2), curves.values())
    table_2.append(f"\nThe power law has the best r² on {wins} sets (Last: 5).")
    return {"last-2": table_2, "last-3": table_3, "last-4": table_4}


def frey_tables(curves):
    table_1 = [heading("Dataset", "A", "b", *(f"{title} r²" for title in TITLES), "Tree size r²")]
    table_2 = [heading("Dataset", "Critical value", *TITLES)]
    table_3 = [heading("Dataset", *TITLES)]
    for name, paper in published.FREY_FISHER.items():
        curve = curves[name]
        judged = [curve.backtest.methods[form] for form in FORMS]
        in_percent = 100 * curve.fit.a * (curve.pool / 100) ** -curve.fit.b
        law = beside(in_percent, paper.a, 1), beside(curve.fit.b, paper.b, 3)
        table_1.append(
            row(name, *law, *marking(max, curve.r2, paper.r2, 2), f"{curve.fit.model_size.r2:.2f}")
        )
        tests = zip((method.chi_square for method in judged), paper.chi_square, strict=True)
        cells = [beside(test.statistic, theirs, 0, test.rejected) for test, theirs in tests]
        table_2.append(row(name, f"{curve.power.chi_square.critical_value:.0f}", *cells))
        means = marking(
            min, [100 * method.mean_abs_diff for method in judged], paper.mean_abs_diff, 1
        )
        spreads = [
            beside(100 * m.sd_abs_diff, sd, 1)
            for m, sd in zip(judged, paper.sd_abs_diff, strict=True)
        ]
        table_3.append(row(name, *map(" ± ".join, zip(means, spreads, strict=True))))
    every = curves.values()
    smaller = count_of(lambda name: curves[name].fit.b < published.FREY_FISHER[name].b, curves)
    wins = count_of(lambda curve: curve.r2[0] == max(curve.r2), every)
    table_1.append(
        f"\nThe power law has the best r² on {wins} sets (the paper: 13, one a tie). "
        f"The exponent is smaller than the paper's on {smaller}."
    )
    rejected = count_of(lambda curve: curve.power.chi_square.rejected, every)
    table_2.append(f"\nThe power law is rejected on {rejected} sets (the paper: 1).")
    nearest = count_of(lambda curve: curve.backtest.best == "power", every)
    table_3.append(f"\nThe power law is nearest on {nearest} sets (the paper: 13).")
    return {"frey-1": table_1, "frey-2": table_2, "frey-3": table_3}


def curve_rows(name, curve):
    for point in curve.points:
        projected = min(curve.backtest.a * point.n**-curve.backtest.b, 1)
        yield {"set": name, "n": point.n, "y": point.err, "line": "measured"}
        yield {"set": name, "n": point.n, "y": projected, "line": "power law from the first 15%"}


def utility_rows(name, curve):
    """Equation 1 on the measured errors, over its largest value, as in Last's Figures 4 to 6."""
    n, err = np.array([(point.n, point.err) for point in curve.points]).T
    for ratio in COST_RATIOS:
        total = n + 100 * ratio * err
        for size, cost in zip(n, total / total.max(), strict=True):
            yield {"set": name, "n": size, "y": cost, "line": ratio}


def plot(path, curves, rows_of, y_title, colour):
    spec = {
        "data": {"values": [r for name, curve in curves.items() for r in rows_of(name, curve)]},
        "facet": {"field": "set", "title": None},
        "columns": 3 if len(curves) <= 6 else 4,
        "spec": {
            "width": 210,
            "height": 140,
            "mark": {"type": "line", "strokeWidth": 1.3},
            "encoding": {
                "x": {"field": "n", "type": "quantitative", "title": "Training examples"},
                "y": {"field": "y", "type": "quantitative", "title": y_title},
                "color": {"field": "line", "legend": {"orient": "top", "labelLimit": 300}} | colour,
            },
        },
        "resolve": {"scale": {"x": "independent", "y": "independent"}},
    }
    path.write_bytes(vl_convert.vegalite_to_png(spec))


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path)
    parser.add_argument("--out", type=Path, default=Path(__file__).parents[1] / "docs")
    arguments = parser.parse_args()

    def measured(names, *how):
        return {name: Curve(arguments.folder / f"{name}.csv", *how) for name in names}

    last = measured(published.LAST, "information_network", "holdout", 99)
    frey = measured(published.FREY_FISHER, "c45", "incremental_cv", 100)

    images = arguments.out / "images"
    images.mkdir(parents=True, exist_ok=True)
    plot(images / "last-curves.png", last, curve_rows, "Error", {"title": None})
    plot(images / "frey-fisher-curves.png", frey, curve_rows, "Error", {"title": None})
    ratios = {"title": "Cost ratio", "type": "ordinal", "scale": {"scheme": "viridis"}}
    plot(images / "last-utility.png", last, utility_rows, "Normalised cost", ratios)

    page = (Path(__file__).parents[1] / "docs" / "reproduction.md").read_text()
    for name, lines in (last_tables(last) | frey_tables(frey)).items():
        block = "\n".join([f"<!-- {name} -->", *lines, "<!-- end -->"])
        page = re.sub(rf"<!-- {name} -->.*?<!-- end -->", block, page, flags=re.DOTALL)
        print("\n".join(lines), end="\n\n")
    (arguments.out / "reproduction.md").write_text(page)


if __name__ == "__main__":
    main()
