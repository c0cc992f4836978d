"""Naive Bayes for a table with both kinds of column, which scikit-learn has only apart."""

from typing import Self

import numpy as np
from scipy.special import softmax
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.naive_bayes import GaussianNB, MultinomialNB

from nstar.arrays import Floats, Ints


class MixedNaiveBayes(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """The first `n_numeric` columns are Gaussian, and the rest are one-hot."""

    def __init__(self, n_numeric: int = 0, var_smoothing: float = 1e-9, alpha: float = 1.0) -> None:
        self.n_numeric = n_numeric
        self.var_smoothing = var_smoothing
        self.alpha = alpha

    def fit(self, X: Floats, y: Ints) -> Self:
        self.classes_, counts = np.unique(y, return_counts=True)
        self.log_prior_ = np.log(counts / len(y))
        # A constant column says nothing, and its variance of zero would swamp the others.
        varying = np.flatnonzero(np.ptp(X[:, : self.n_numeric], axis=0))
        parts = [
            (GaussianNB(var_smoothing=self.var_smoothing), varying),
            (MultinomialNB(alpha=self.alpha), np.arange(self.n_numeric, X.shape[1])),
        ]
        self.parts_ = [(part.fit(X[:, own], y), own) for part, own in parts if len(own)]
        return self

    def predict_proba(self, X: Floats) -> Floats:
        joint = np.tile(self.log_prior_, (len(X), 1))
        for part, own in self.parts_:
            joint += part.predict_joint_log_proba(X[:, own]) - self.log_prior_
        return np.asarray(softmax(joint, axis=1))

    def predict(self, X: Floats) -> Ints:
        return np.asarray(self.classes_[self.predict_proba(X).argmax(axis=1)])
