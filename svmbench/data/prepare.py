"""Imputing, scaling and one-hot encoding, learnt from one fold's rows.

On numbers this is scikit-learn's SimpleImputer followed by StandardScaler or MinMaxScaler, and on categories
its OneHotEncoder. It is written in NumPy because their input checks cost more than a small SVM's fit.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.sparse import csr_matrix, hstack

from svmbench.data.dataset import Dataset, Matrix, Schema
from svmbench.data.limits import BLOCK_ROWS, stays_sparse

EPSILON = np.finfo(np.float64).eps


@dataclass(frozen=True, eq=False)
class Preparer:
    """Its output is the numeric columns in their order, then one column per category seen in fitting."""

    schema: Schema
    fill: np.ndarray
    shift: np.ndarray
    divisor: np.ndarray
    seen: np.ndarray  # sorted keys of the (column, category) pairs
    sparse_output: bool

    @classmethod
    def fit(cls, schema: Schema, X: Matrix, scale: str) -> Self:
        nothing = np.empty(0, dtype=np.int64)
        if not isinstance(X, np.ndarray):
            return cls(schema, nothing, nothing, _sparse_divisor(X, scale), nothing, True)
        # Category codes go through the same arithmetic, which is cheaper than a copy of X without them.
        fill = X.sum(axis=0) / len(X)
        if np.isnan(fill).any():
            present = ~np.isnan(X)
            fill = X.sum(axis=0, where=present) / np.maximum(present.sum(axis=0), 1)
        fill, shift, divisor = (_numbers(schema, row) for row in (fill, *_dense_scaling(X, fill, scale)))
        seen = np.unique(_category_keys(schema, X)) if schema.categorical else nothing
        return cls(schema, fill, shift, divisor, seen, stays_sparse(len(X), len(fill) + len(seen), X.size))

    def transform(self, X: Matrix) -> Matrix:
        if not isinstance(X, np.ndarray):
            data = X.data / self.divisor[X.indices]
            return csr_matrix((data, X.indices.copy(), X.indptr.copy()), shape=X.shape)
        if len(X) > BLOCK_ROWS and not self.sparse_output:
            encoded = np.empty((len(X), len(self.fill) + len(self.seen)))
            for start in range(0, len(X), BLOCK_ROWS):
                encoded[start : start + BLOCK_ROWS] = self.transform(X[start : start + BLOCK_ROWS])
            return encoded
        numbers = np.array(_numbers(self.schema, X), dtype=np.float64, order="C")
        np.copyto(numbers, self.fill, where=np.isnan(numbers))
        numbers -= self.shift
        numbers /= self.divisor
        return self._with_categories(numbers, X) if self.schema.categorical else numbers

    def _with_categories(self, numbers: np.ndarray, X: np.ndarray) -> Matrix:
        keys = _category_keys(self.schema, X)
        positions = np.searchsorted(self.seen, keys)
        known = self.seen.take(positions, mode="clip") == keys
        rows, columns = known.nonzero()[0], positions[known]
        if self.sparse_output:
            one_hot = csr_matrix((np.ones(len(rows)), (rows, columns)), shape=(len(X), len(self.seen)))
            return hstack([csr_matrix(numbers), one_hot], format="csr")
        n_numeric = numbers.shape[1]
        encoded = np.zeros((len(X), n_numeric + len(self.seen)))
        encoded[:, :n_numeric] = numbers
        encoded[rows, n_numeric + columns] = 1.0
        return encoded

    def to_arrays(self) -> dict[str, np.ndarray]:
        return {name: np.asarray(value) for name, value in vars(self).items() if name != "schema"}

    @classmethod
    def from_arrays(cls, schema: Schema, arrays: Mapping[str, np.ndarray]) -> Self:
        fill, shift, divisor, seen = (arrays[name] for name in ("fill", "shift", "divisor", "seen"))
        return cls(schema, fill, shift, divisor, seen, bool(arrays["sparse_output"]))


def scaling_note(dataset: Dataset, scale: str) -> str | None:
    """The summary's line for data that is scaled in another way than `scale` usually means."""
    if not dataset.schema.sparse or scale == "none":
        return None
    divisor = "standard deviation" if scale == "standard" else "largest absolute value"
    return f"To keep the data sparse, each column is divided by its {divisor} and not shifted."


def _numbers(schema: Schema, X: np.ndarray) -> np.ndarray:
    return np.delete(X, schema.categorical, axis=-1) if schema.categorical else X


def _category_keys(schema: Schema, X: np.ndarray) -> np.ndarray:
    """One integer per cell that orders by column, then category. A missing value is its column's last."""
    stride = 2**32
    codes = np.fmin(X.take(schema.categorical, axis=1), stride // 2).astype(np.int64)
    return codes + stride * np.arange(len(schema.categorical))


def _dense_scaling(X: np.ndarray, mean: np.ndarray, scale: str) -> tuple[np.ndarray, np.ndarray]:
    """The shift and divisor of each column, were its gaps filled with its mean."""
    if scale == "standard":
        squares = np.zeros(len(mean))
        for start in range(0, len(X), BLOCK_ROWS):
            squares += np.fmax((X[start : start + BLOCK_ROWS] - mean) ** 2, 0).sum(axis=0)  # NaN adds 0
        return mean, _deviation(squares / len(X), mean, len(X))
    if scale == "minmax":
        low, high = np.fmin.reduce(X), np.fmax.reduce(X)  # NaN only for an empty column
        half_range = _one_if_zero(np.nan_to_num(high - low)) / 2
        return np.nan_to_num(low) + half_range, half_range
    return np.zeros_like(mean), np.ones_like(mean)


def _sparse_divisor(X: csr_matrix, scale: str) -> np.ndarray:
    n_rows, width = X.shape
    if scale == "standard":
        mean = np.bincount(X.indices, X.data, width) / n_rows
        n_zeros = n_rows - np.bincount(X.indices, minlength=width)
        squares = np.bincount(X.indices, (X.data - mean[X.indices]) ** 2, width) + n_zeros * mean**2
        return _deviation(squares / n_rows, mean, n_rows)
    if scale == "minmax":
        largest = np.zeros(width)
        np.maximum.at(largest, X.indices, np.abs(X.data))
        return _one_if_zero(largest)
    return np.ones(width)


def _deviation(variance: np.ndarray, mean: np.ndarray, n_rows: int) -> np.ndarray:
    # A variance within the rounding error of the mean is a constant column's.
    return np.where(variance <= (n_rows * EPSILON * mean) ** 2, 1.0, np.sqrt(variance))


def _one_if_zero(spread: np.ndarray) -> np.ndarray:
    return np.where(spread < 10 * EPSILON, 1.0, spread)
