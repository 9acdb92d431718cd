"""Measures data for the recommender."""

from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from svmbench.data.dataset import Dataset
from svmbench.data.prepare import Preparer
from svmbench.errors import UserError
from svmbench.recommender import Profile

SAMPLE_ROWS = 20_000


def _balance(y: Any) -> float:
    sizes = pd.Series(np.ravel(y)).value_counts()
    return float(sizes.min() / sizes.max())


def _variance(X: Any) -> float:
    if sparse.issparse(X):
        return float((X.data**2).sum() / X.shape[0] - np.square(X.mean(axis=0)).sum())
    return float(X.var(axis=0).sum())


def profile_of_dataset(dataset: Dataset, scale: str, rows: np.ndarray | None = None) -> Profile:
    """The size is the whole file's. The variance is taken on `rows`, so a test split does not shape the grid."""
    n_samples = len(dataset.y) - dataset.n_fixed_test
    rows = np.arange(n_samples) if rows is None else rows
    sample = dataset.X[rows[:: len(rows) // SAMPLE_ROWS + 1]]
    prepared = Preparer.fit(dataset.schema, sample, scale).transform(sample)
    balance = _balance(dataset.y[:n_samples])
    return Profile(n_samples, dataset.n_encoded_features, _variance(prepared), sparse.issparse(prepared), balance)


def profile_of_arrays(X: Any, y: Any) -> Profile:
    """As the recommended command will see it: numbers standardised, and categories one-hot."""
    if np.ndim(X) != 2 or 0 in np.shape(X):
        raise UserError(f"X must be a table with rows and columns, and its shape is {np.shape(X)}.")
    n_samples, n_columns = np.shape(X)
    if y is not None and len(y) != n_samples:
        raise UserError(f"X has {n_samples:,} rows and y has {len(y):,}.")
    balance = 1.0 if y is None else _balance(y)
    if sparse.issparse(X):
        return Profile(n_samples, n_columns, float(len(np.unique(X.tocsr().indices))), True, balance)
    frame = pd.DataFrame(X, copy=False).infer_objects()
    numbers, categories = (frame.select_dtypes(["number", "bool"]), frame.select_dtypes(exclude=["number", "bool"]))
    shares = [column.value_counts(normalize=True, dropna=False) for _, column in categories.items()]
    variance = (numbers.max() > numbers.min()).sum() + sum(1 - (share**2).sum() for share in shares)
    n_features = numbers.shape[1] + sum(int((share > 0).sum()) for share in shares)
    return Profile(n_samples, n_features, float(variance), False, balance)
