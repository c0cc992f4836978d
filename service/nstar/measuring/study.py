"""One measurement of one table: what is still to be fitted, and the fitting itself."""

import math
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache, partial

import numpy as np

from nstar.arrays import Floats
from nstar.datasets.encoding import encode, examine
from nstar.errors import InputError
from nstar.examples import Examples
from nstar.learners.catalogue import bind, estimated_seconds, smallest_size
from nstar.learners.interface import Learner
from nstar.measuring.chunking import cut_into_chunks
from nstar.measuring.losses import Loss
from nstar.measuring.protocols import design_for, missing_repeats, too_many_fits
from nstar.measuring.scores import Score, Trial, count_fits, curves_from
from nstar.measuring.splits import generator
from nstar.measuring.validation import SINGLE_TREES, check_terms
from nstar.reading.table import Table
from nstar.schemas.base import Notice
from nstar.schemas.learners import LearnerSpec
from nstar.schemas.measurement import Measurement
from nstar.schemas.points import Point


@dataclass(frozen=True)
class Contender:
    """A learner in a study."""

    label: str
    bound: Callable[[], Learner]
    seconds: Callable[[int, int], float]  # of one fit, from the training and the test rows
    is_tree: bool
    smallest_size: int = 1
    why_no_smaller: str = ""


def study_of(table: Table, measurement: Measurement) -> "Study":
    encoded = encode(table, measurement)
    examples, summary = encoded.examples, table.summary  # the table itself can then be freed

    def contender(label: str, spec: LearnerSpec) -> Contender:
        seconds = cache(partial(estimated_seconds, spec, examples))
        bound = cache(partial(bind, spec, examples))
        return Contender(label, bound, seconds, spec.name in SINGLE_TREES, *smallest_size(spec))

    def data_warnings() -> list[Notice]:
        return [*summary.warnings, *encoded.warnings, *examine(summary, measurement, encoded)]

    contenders = list(map(contender, measurement.learner_labels(), measurement.learners))
    return Study(examples, measurement, contenders, data_warnings)


class Study:
    def __init__(
        self,
        examples: Examples,
        measurement: Measurement,
        contenders: Sequence[Contender],
        data_warnings: Callable[[], list[Notice]],
    ) -> None:
        not_trees = (contender.label for contender in contenders if not contender.is_tree)
        check_terms(measurement, len(examples.labels), not_trees)
        self.examples = examples
        self.measurement = measurement
        self.labels = [contender.label for contender in contenders]
        self._contenders = contenders
        self._data_warnings = data_warnings
        self._design = design_for(measurement.protocol, examples, measurement.seed)
        self.loss = Loss(examples, measurement, self._design.splits.tested)
        for contender in contenders:
            if len(self._sizes(contender)) < 2:
                reasons = "".join(f" {notice.message}" for notice in self._left_out(contender))
                raise InputError(
                    f"A curve needs two sizes, and {contender.label} has fewer: at most "
                    f"{self._design.capacity} rows can train.{reasons} "
                    "Use more rows or other sizes.",
                    "protocol.sizes",
                )

    def next_chunks(self, scores: Sequence[Score], max_fits: int) -> list[list[Trial]]:
        """The work that follows from all the scores so far; none when the curves are complete."""
        repeats = self._missing_repeats(scores)
        fits = count_fits(scores) + sum(
            len(repeats[n]) * self._design.folds[n]
            for contender in self._contenders
            for n in self._sizes(contender)
        )
        if fits > max_fits and scores:
            return []  # only further repeats are left, and the curve stands without them
        if fits > max_fits:
            raise too_many_fits(fits, max_fits)
        trials = [
            trial
            for repeat in sorted({repeat for wanted in repeats.values() for repeat in wanted})
            for learner, contender in enumerate(self._contenders)
            for trial in self._design.trials(
                learner, repeat, [n for n in self._sizes(contender) if repeat in repeats[n]]
            )
        ]
        tested = len(self._design.splits.tested)
        return cut_into_chunks(
            trials,
            lambda trial, n: self._contenders[trial.learner].seconds(n, tested // trial.folds),
        )

    def run(self, trials: Sequence[Trial]) -> list[Score]:
        return [self._score(trial) for trial in trials]

    def warnings(self) -> list[Notice]:
        notices = (notice for contender in self._contenders for notice in self._left_out(contender))
        return [*self._data_warnings(), *{notice.message: notice for notice in notices}.values()]

    def _score(self, trial: Trial) -> Score:
        where = trial.folds, trial.repeat, trial.fold
        split = self._design.splits.split(*where)
        seed = int(generator(self.measurement.seed, *where, 0).integers(2**31))
        learner = self._contenders[trial.learner].bound()
        fits = learner.fit_prefixes(
            split.train, np.array(trial.sizes), split.test, self.loss.for_learner(split.train), seed
        )
        weights = self.loss.row_weights(split.test)
        # The forecast knows votes only beside plain errors, and takes test rows for independent.
        is_usual = self.loss.is_plain and self.examples.groups is None
        moments = fits.vote_moments if is_usual else None
        return Score(
            learner=trial.learner,
            run=trial.run,
            sizes=trial.sizes,
            loss=self.loss.total(split.test, fits.predictions).tolist(),
            train_err=_if_known(fits.train_err) if self.loss.is_plain else None,
            model_size=_if_known(fits.model_size),
            vote_moments=None if moments is None else moments.tolist(),
            weight=weights.sum(),
            squared_weight=np.square(weights).sum(),
        )

    def _missing_repeats(self, scores: Sequence[Score]) -> dict[int, range]:
        """The same for every learner, so that all are compared on the same splits."""
        design = self._design
        if design.repeats is not None:
            return dict.fromkeys(design.folds, range(0 if scores else design.repeats))
        measured: defaultdict[int, list[Point]] = defaultdict(list)
        for curve in curves_from(scores, self.labels):
            for point in curve.points:
                measured[point.n].append(point)
        return {n: missing_repeats(n, folds, measured[n]) for n, folds in design.folds.items()}

    def _sizes(self, contender: Contender) -> list[int]:
        return [n for n in self._design.folds if n >= contender.smallest_size]

    def _left_out(self, contender: Contender) -> list[Notice]:
        capacity = self._design.capacity
        small = [n for n in self._design.folds if n < contender.smallest_size]
        large = sorted({n for n in self.measurement.protocol.sizes or [] if n > capacity})
        reasons = [
            (small, f" for {contender.label}: {contender.why_no_smaller}"),
            (large, f": only {capacity:,} rows are left to train on beside the test rows"),
        ]
        return [
            Notice(code="sizes_left_out", message=f"{_listed(sizes)} left out{why}.")
            for sizes, why in reasons
            if sizes
        ]


def _listed(sizes: list[int]) -> str:
    if len(sizes) == 1:
        return f"Size {sizes[0]:,} is"
    return f"{len(sizes)} sizes from {sizes[0]:,} to {sizes[-1]:,} are"


def _if_known(values: Floats) -> list[float] | None:
    return None if math.isnan(values.sum()) else values.tolist()
