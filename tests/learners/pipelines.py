"""What a job does for a scikit-learn learner, written with scikit-learn's own parts."""

import numpy as np
from sklearn.compose import ColumnTransformer
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

from nstar.learners.catalogue import bind
from nstar.learners.models import UNSCALED
from nstar.learners.one_hot import category_limit


def ordinary_transformer(examples, scale):
    scaling = make_pipeline(SimpleImputer(keep_empty_features=True), StandardScaler())
    one_hot = OneHotEncoder(
        handle_unknown="infrequent_if_exist",
        max_categories=category_limit(examples),
        sparse_output=False,
    )
    numeric, nominal = np.flatnonzero(examples.n_values == 0), np.flatnonzero(examples.n_values)
    return ColumnTransformer(
        [("numeric", scaling if scale else "passthrough", numeric), ("nominal", one_hot, nominal)]
    )


def ordinary_pipeline(spec, examples, train, seed):
    transformer = ordinary_transformer(examples, scale=spec.name not in UNSCALED)
    return make_pipeline(transformer, bind(spec, examples).model(train, seed))
