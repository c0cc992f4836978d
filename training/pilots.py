"""Pilots on random problems and real tables, measured by nstar's own default job."""

import json
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import numpy as np

import nstar
from nstar.answers.points import metric_asked, observations_from, read_columns
from nstar.errors import InputError
from nstar.examples import Examples
from nstar.learners.catalogue import bind
from nstar.schemas.learners import DEFAULT_LEARNER
from nstar.schemas.points import CurveRequest
from training.cases import Case
from training.draws import log_uniform_count
from training.problems import is_typical, problem_of_shape
from training.real_problems import real_problem

LEAST_TESTED = 2000  # rows of a real table that are kept for the truth


@dataclass(frozen=True, eq=False)
class MeasuredPilot:
    family: str  # the real table; a random problem is a family of its own
    case: Case
    weight: float = 1.0


def simulate_pilot(seed: int, path: Path):
    """A default job on a small sample, and the error of really training on up to 16 times more."""
    rng = np.random.default_rng([seed, 2])
    rows = (
        log_uniform_count(rng, 100, 1000)
        if rng.random() < 0.8
        else log_uniform_count(rng, 1000, 4000)
    )
    sizes = (rows * 2.0 ** np.arange(-4, 5 if rows < 600 else 4)).round().astype(int)
    x, y = problem_of_shape(rng, sizes[-1] + 5000 + 2 * rows, log_uniform_count(rng, 4, 50))
    order = rng.permutation(len(y))
    _save_pilot(x[order], y[order], rows, sizes, seed, path)


def measure_real_pilot(seed: int, path: Path):
    """The same on a real table, as far as its rows go: at least 4 times the pilot."""
    rng = np.random.default_rng([seed, 4])
    table, problem = real_problem(rng)
    if not problem:
        return
    x, y = problem
    spare = len(y) - LEAST_TESTED
    if spare >= 800 and x.shape[1] <= 150:
        rows = log_uniform_count(rng, 100, min(spare // 4, 2500))
        sizes = (rows * 2.0 ** np.arange(-4, 5)).round().astype(int)
        with suppress(InputError):  # too many classes for so few rows
            _save_pilot(x, y, rows, sizes[sizes <= spare], seed, path, family=table)


def _save_pilot(x, y, rows, sizes, seed, path, **facts):
    if np.ptp(y[:rows]) == 0 or not is_typical(x, y, seed):
        return
    result = nstar.measure(x[:rows], y[:rows], seed=seed, progress=False)
    numeric, classes = np.zeros(x.shape[1], int), tuple(map(str, range(y.max() + 1)))
    examples = Examples(np.asfortranarray(x), numeric, y.astype(np.int32), classes)
    record = beside_the_truth(result, examples, sizes.tolist(), seed)
    path.write_text(json.dumps(record | facts))


def beside_the_truth(result, examples: Examples, sizes: list[int], seed: int) -> dict:
    """A job's points, and the real error of training on the first rows and testing on the rest."""
    train, test = np.split(np.arange(len(examples.labels)), [sizes[-1]])
    fits = bind(DEFAULT_LEARNER, examples).fit_prefixes(train, np.array(sizes), test, seed)
    return {
        "points": [point.model_dump(exclude_none=True) for point in result.curves[0].points],
        "pilot": result.pilot.model_dump(),
        "sizes": sizes,
        "errors": (fits.classes()[fits.line] != examples.labels[test]).mean(axis=1).tolist(),
    }


def read_pilots(folder: Path) -> list[MeasuredPilot]:
    pilots = []
    for path in sorted(folder.glob("*.json")):
        saved = json.loads(path.read_text())
        job = CurveRequest(points=saved["points"], pilot=saved["pilot"])
        points = observations_from(read_columns(job.points, job), metric_asked(job), job.pilot)
        case = Case(points, np.array(saved["sizes"], float), np.array(saved["errors"]))
        pilots.append(MeasuredPilot(saved.get("family", f"pilot {path.stem}"), case))
    return pilots
