"""Columns of equally long lists of numbers, such as embeddings."""

from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from nstar.arrays import Floats


def vector_column(matrix: Floats) -> Any:
    """The rows of a matrix as one column of a frame. A missing vector is a row of NaN."""
    lists = pa.FixedSizeListArray.from_arrays(pa.array(matrix.ravel()), matrix.shape[1])
    return pd.arrays.ArrowExtensionArray(lists)


def vector_matrix(column: Any) -> Floats:
    lists = pa.array(column)
    return np.asarray(pc.list_flatten(lists).to_numpy()).reshape(len(lists), -1)
