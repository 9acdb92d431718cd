"""Answers worked out without svmbench's own kernels or grader."""

from itertools import combinations

import numpy as np
from scipy import sparse
from scipy.spatial.distance import cdist
from sklearn.metrics.pairwise import pairwise_kernels


def kernel_matrix(model, X):
    if model.kernel == "rbf":
        return np.exp(-model._gamma * cdist(X, X, "sqeuclidean"))
    return pairwise_kernels(
        X, metric=model.kernel, filter_params=True, gamma=model._gamma, degree=model.degree, coef0=model.coef0
    )


def dual_and_violation(model, X, y, weights=None):
    """The dual objective summed over class pairs, and the worst KKT violation."""
    K = kernel_matrix(model, X)
    coefficients = np.zeros((len(model.classes_) - 1, len(X)))
    dual_coef = model.dual_coef_.toarray() if sparse.issparse(model.dual_coef_) else model.dual_coef_
    coefficients[:, model.support_] = np.abs(dual_coef)
    objective, violation = 0.0, 0.0
    for a, b in combinations(range(len(model.classes_)), 2):
        rows = np.flatnonzero(np.isin(y, model.classes_[[a, b]]))
        first = y[rows] == model.classes_[a]
        signs = np.where(first, 1.0, -1.0)
        alpha = np.where(first, coefficients[b - 1, rows], coefficients[a, rows])
        C = model.C * (1 if weights is None else weights[rows])
        assert np.all(alpha <= C * (1 + 1e-12))
        assert abs(alpha @ signs) <= 1e-7 * alpha.sum()
        outputs = K[np.ix_(rows, rows)] @ (alpha * signs)
        objective += alpha.sum() - (alpha * signs) @ outputs / 2
        below_C, above_zero = alpha < C * (1 - 1e-12), alpha > 0
        rising, falling = np.where(first, below_C, above_zero), np.where(first, above_zero, below_C)
        violation = max(violation, (signs - outputs)[rising].max() - (signs - outputs)[falling].min())
    return objective, violation


def blobs(n, n_features=4, n_classes=2, separation=1.0, seed=0):
    random = np.random.default_rng(seed)
    y = random.permutation(np.arange(n) % n_classes)
    return random.normal(size=(n, n_features)) + separation * random.normal(size=(n_classes, n_features))[y], y
