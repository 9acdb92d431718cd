"""Checking what users give to `SVC`, and the values that follow from it."""

import math
from collections.abc import Callable
from functools import cache
from numbers import Integral, Real
from typing import Any

import joblib
import numpy as np
from scipy import sparse
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_array, column_or_1d, validate_data

from svmbench.solvers.kernels import KINDS, Array, Matrix
from svmbench.solvers.threads import usable_blas_threads

DENSIFIED_BYTES = 64 * 2**20  # sparse data this small, and not very sparse, runs faster dense


def _number(value: Any) -> bool:
    return isinstance(value, float | int | Real) and not math.isnan(value)


def _one_of(value: Any, *choices: str) -> bool:
    return isinstance(value, str) and value in choices


_BOOLEAN = (lambda v: isinstance(v, bool | np.bool_), "True or False")
_RULES: dict[str, tuple[Callable[[Any], bool], str]] = {
    "C": (lambda v: _number(v) and v > 0, "a number above 0, or inf"),
    "kernel": (lambda v: callable(v) or _one_of(v, *KINDS), f"a callable or one of {', '.join(KINDS)}"),
    "degree": (lambda v: isinstance(v, int | Integral) and int(v) >= 0, "a whole number, 0 or more"),
    "gamma": (
        lambda v: _one_of(v, "scale", "auto") or (_number(v) and 0 <= v < math.inf),
        "'scale', 'auto' or a number, 0 or more",
    ),
    "coef0": (lambda v: _number(v) and math.isfinite(v), "a finite number"),
    "tol": (lambda v: _number(v) and 0 < v < math.inf, "a number above 0"),
    "cache_size": (lambda v: _number(v) and 0 < v < math.inf, "a number of MB above 0"),
    "class_weight": (
        lambda v: v is None or isinstance(v, dict) or _one_of(v, "balanced"),
        "None, 'balanced' or a dict",
    ),
    "max_iter": (lambda v: isinstance(v, int | Integral) and int(v) >= -1, "a whole number, −1 or more"),
    "decision_function_shape": (lambda v: _one_of(v, "ovr", "ovo"), "'ovr' or 'ovo'"),
    "break_ties": _BOOLEAN,
    "shrinking": _BOOLEAN,
    "n_jobs": (lambda v: v is None or (isinstance(v, Integral) and v != 0), "None or a whole number other than 0"),
}


def check_parameters(estimator: Any) -> None:
    for name, (holds, wanted) in _RULES.items():
        if not holds(value := getattr(estimator, name)):
            raise ValueError(f"The '{name}' parameter of SVC must be {wanted}. Got {value!r} instead.")


def checked_features(estimator: Any, X: Any, reset: bool) -> Matrix:
    """X as a float array or canonical CSR. The caller's data is never changed."""
    # scikit-learn's checks take longer than a small fit, and a plain finite array needs none of them.
    if (
        type(X) is np.ndarray
        and X.dtype == np.float64
        and X.ndim == 2
        and 0 < X.size < 100_000
        and not hasattr(estimator, "feature_names_in_")
        and (reset or X.shape[1] == estimator.n_features_in_)
        and np.isfinite(X).all()
    ):
        if reset:
            estimator.n_features_in_ = X.shape[1]
        return np.ascontiguousarray(X)
    X = validate_data(estimator, X, reset=reset, accept_sparse="csr", dtype=[np.float64, np.float32], order="C")
    if not sparse.issparse(X):
        return X
    if estimator.kernel == "precomputed":
        raise TypeError("Sparse precomputed kernels are not supported.")
    X = X.astype(np.float64, copy=not X.has_canonical_format)
    X.sum_duplicates()
    return X


def fastest_layout(X: Matrix) -> Matrix:
    """Dense for BLAS if that is small, or no larger than the sparse form and a copy of it."""
    if not sparse.issparse(X):
        return X
    cells = X.shape[0] * X.shape[1]
    small = 8 * cells <= DENSIFIED_BYTES and (cells <= 50 * X.nnz or cells <= 100_000)
    return X.toarray() if small or cells <= 2 * X.nnz else X


def encoded_labels(y: Any, n_rows: int) -> tuple[Array, Array]:
    """The classes, and each row's place among them."""
    if y is None:
        raise ValueError("SVC requires y to be passed, but the target y is None.")
    if not (type(y) is np.ndarray and y.ndim == 1 and y.dtype.kind in "iubU"):
        y = check_array(column_or_1d(y, warn=True), ensure_2d=False, dtype=None, input_name="y")
        check_classification_targets(y)
    if len(y) != n_rows:
        raise ValueError(f"Found input variables with inconsistent numbers of samples: [{n_rows}, {len(y)}]")
    classes = np.unique(y)
    return classes, np.searchsorted(classes, y)


def checked_weights(sample_weight: Any, n_rows: int) -> Array:
    if sample_weight is None or isinstance(sample_weight, Real):
        return np.full(n_rows, 1.0 if sample_weight is None else float(sample_weight))
    weights = check_array(sample_weight, ensure_2d=False, dtype=np.float64, copy=True, input_name="sample_weight")
    if weights.shape != (n_rows,):
        raise ValueError(f"sample_weight has shape {weights.shape}, and X has {n_rows} rows.")
    return weights


def gamma_for(gamma: float | str, X: Matrix) -> float:
    """A number for `scale` or `auto`, as scikit-learn defines them."""
    if not isinstance(gamma, str):
        return float(gamma)
    if gamma == "auto":
        return 1 / X.shape[1]
    cells = X.shape[0] * X.shape[1]
    values = X.data if sparse.issparse(X) else X.reshape(-1)
    mean = values.sum(dtype=np.float64) / cells
    squares = (cells - len(values)) * mean**2
    for start in range(0, len(values), 2**16):  # in pieces, where `var` would copy all of X
        deviations = values[start : start + 2**16] - mean
        squares += np.einsum("i,i", deviations, deviations)
    return float(X.shape[0] / squares) if squares > 0 else 1.0


@cache
def _cores() -> int:
    return int(joblib.cpu_count())


def thread_count(n_jobs: int | None) -> int:
    """None takes the threads that BLAS may use, which joblib lowers in its workers."""
    if n_jobs is None:
        nested = joblib.parallel.get_active_backend()[0].nesting_level
        return 1 if nested else min(usable_blas_threads(), _cores())
    return n_jobs if n_jobs > 0 else max(_cores() + 1 + n_jobs, 1)
