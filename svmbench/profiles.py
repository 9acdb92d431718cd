"""Measures data for the recommender."""

from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from svmbench.data.columns import read_features
from svmbench.data.dataset import Dataset, Schema
from svmbench.data.prepare import Preparer
from svmbench.data.typed import table_from_frame
from svmbench.errors import UserError
from svmbench.recommender import SPARSE_SCALE, Profile, Recommendation, advise, data_words
from svmbench.settings import Settings

SAMPLE_ROWS = 20_000


def _balance(y: Any) -> float:
    sizes = pd.Series(np.ravel(y)).value_counts()
    return float(sizes.min() / sizes.max())


def _variance(X: Any) -> float:
    if sparse.issparse(X):
        return float((X.data**2).sum() / X.shape[0] - np.square(X.mean(axis=0)).sum())
    return float(X.var(axis=0).sum())


def _prepared_profile(schema: Schema, X: Any, scale: str, rows: np.ndarray, n_samples: int, balance: float) -> Profile:
    sample = X[rows[:: len(rows) // SAMPLE_ROWS + 1]]
    prepared = Preparer.fit(schema, sample, scale).transform(sample)
    return Profile(n_samples, schema.n_encoded_features, _variance(prepared), sparse.issparse(prepared), balance)


def profile_of_dataset(dataset: Dataset, scale: str, rows: np.ndarray | None = None) -> Profile:
    """The size is the whole file's. The variance is taken on `rows`, so a test split does not shape the grid."""
    n_samples = len(dataset.y) - dataset.n_fixed_test
    rows = np.arange(n_samples) if rows is None else rows
    return _prepared_profile(dataset.schema, dataset.X, scale, rows, n_samples, _balance(dataset.y[:n_samples]))


def advice_for(
    dataset: Dataset, settings: Settings, rows: np.ndarray | None = None, measured: Profile | None = None
) -> Recommendation:
    """`measured` is the profile of `rows` under the settings' own scale, if the caller has it."""
    scale = SPARSE_SCALE if dataset.schema.sparse and settings.scale == "standard" else settings.scale
    profile = measured if measured and scale == settings.scale else profile_of_dataset(dataset, scale, rows)
    return advise(profile, settings.rules, data_words(settings.dataset, scale))


def profile_of_arrays(X: Any, y: Any) -> Profile:
    """As the recommended command will see it: numbers scaled, categories one-hot, and ids and dates left out."""
    if np.ndim(X) != 2 or 0 in np.shape(X):
        raise UserError(f"X must be a table with rows and columns, and its shape is {np.shape(X)}.")
    n_samples, n_columns = np.shape(X)
    if y is not None and len(y) != n_samples:
        raise UserError(f"X has {n_samples:,} rows and y has {len(y):,}.")
    schema, scale = Schema("", (), n_indexed=n_columns), "standard"
    if sparse.issparse(X):
        X, scale = sparse.csr_matrix(X, dtype=np.float64), SPARSE_SCALE
    elif (frame := pd.DataFrame(X, copy=False)).dtypes.map(pd.api.types.is_numeric_dtype).all():
        X = frame.to_numpy(np.float64, na_value=np.nan)
    else:
        table = table_from_frame("X", "a data frame", frame)
        features = read_features(table, list(table.columns), ".")
        schema, X = Schema("", (), features.columns), features.X
    return _prepared_profile(schema, X, scale, np.arange(n_samples), n_samples, 1.0 if y is None else _balance(y))
