"""The CPU time to choose 10,000 of a million rows by 20 columns, beside scikit-learn's forest.

    python -m benchmarks.choosing_speed

Both start from rows in memory and 2,000 labels. Measuring the pilot's curve is left out.
"""

import resource
import time

import numpy as np
import pandas as pd
from sklearn.ensemble import RandomForestClassifier

from benchmarks.replaying import measure
from nstar.plans.conclusion import conclude
from nstar.plans.scoring import count_parts, margins, score_part
from nstar.plans.state import PlanState
from nstar.reading.table import table_from_frame
from nstar.schemas.measurement import Measurement

PILOT, POOL, COLUMNS, ORDER = 2000, 1_000_000, 20, 10_000


def main():
    x = np.random.default_rng(0).normal(size=(COLUMNS, PILOT + POOL)).T
    y = x[:PILOT, 0] + x[:PILOT, 1] * x[:PILOT, 2] + np.sin(2 * x[:PILOT, 3]) > 0
    frame = pd.DataFrame(x, copy=False).add_prefix("x")
    tables = map(table_from_frame, (frame[:PILOT].assign(y=y), frame[PILOT:]))
    state = PlanState(Measurement(label="y", protocol={"name": "auto", "repeats": 1}), *tables)
    result = measure(state)

    started = time.process_time()
    lineup = state.line_up(result)
    lined_up = time.process_time()
    scored = [score_part(state, lineup, part) for part in range(count_parts(state))]
    in_parts = time.process_time() - lined_up
    order = conclude(state, lineup, result, scored, ORDER).order
    ours = time.process_time() - started
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20

    started = time.process_time()
    forest = RandomForestClassifier(random_state=0).fit(x[:PILOT], y)
    np.argpartition(margins(forest.predict_proba(x[PILOT:])), ORDER)
    theirs = time.process_time() - started
    print(f"nstar: {order.size:,} rows in {ours:.1f} s and {peak:.2f} GB")
    print(f"Of that, {in_parts:.1f} s are in {len(scored)} parts that workers can run apart")
    print(f"scikit-learn: {theirs:.1f} s, {theirs / ours:.1f} times as long")


if __name__ == "__main__":
    main()
