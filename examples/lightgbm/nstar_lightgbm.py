"""LightGBM as a learner that nstar's jobs can name."""

from typing import Annotated

import pandas as pd
from lightgbm import LGBMClassifier, LGBMRegressor
from pydantic import Field
from sklearn.feature_extraction.text import HashingVectorizer
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import FunctionTransformer


def make(
    task: str,
    n_estimators: Annotated[int, Field(ge=1, le=5000)] = 100,
    learning_rate: Annotated[float, Field(gt=0, le=1)] = 0.1,
    num_leaves: Annotated[int, Field(ge=2, le=4096)] = 31,
    min_child_samples: Annotated[int, Field(ge=1, le=10_000)] = 5,
) -> Pipeline:
    """A job may set every argument but `task`, within the annotated bounds."""
    model = (LGBMRegressor if task == "regression" else LGBMClassifier)(
        n_estimators=n_estimators,
        learning_rate=learning_rate,
        num_leaves=num_leaves,
        min_child_samples=min_child_samples,  # LightGBM's own 20 allows no split under 40 rows
        n_jobs=1,  # nstar runs a fit on each core
        force_col_wise=True,  # or LightGBM chooses by a clock
        verbose=-1,
    )
    return make_pipeline(FunctionTransformer(as_numbers_and_categories), model)


def as_numbers_and_categories(table: pd.DataFrame) -> pd.DataFrame:
    """LightGBM takes neither text nor dates, nor every column name."""
    parts = []
    for _, column in table.reset_index(drop=True).items():
        if column.dtype == "str":
            words = HashingVectorizer(n_features=512, alternate_sign=False, binary=True, norm=None)
            parts.append(pd.DataFrame(words.transform(column).toarray()))
        elif column.dtype.kind == "M":
            parts.append((column - pd.Timestamp(0)).dt.total_seconds())
        else:
            parts.append(column)
    return pd.concat(parts, axis=1, ignore_index=True)
