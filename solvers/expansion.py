"""Kernel values against fixed points, and weighted sums of them, in tiles that stay in the CPU's cache."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import numpy as np
from scipy import sparse
from scipy.spatial.distance import cdist

from svmbench.solvers.kernels import Array, Kernel, Matrix, kernel_block, squared_norms
from svmbench.solvers.threads import spans, thread_map

TILE_ROWS = 256
TILE_COLUMNS = 256
THREADED_FROM = 200_000  # kernel values; fewer take less time than waking a thread


class Basis:
    """The functions K(·, z) for the rows z of `points`.

    For a precomputed kernel, `points` are the column numbers of the values to take.
    """

    def __init__(self, kernel: Kernel, points: Matrix, dtype: Any = np.float64) -> None:
        self.kernel, self.dtype, self.size = kernel, dtype, points.shape[0]
        self._sparse = sparse.issparse(points)
        self._origin = None
        self._by_differences = False
        if kernel.name == "precomputed":
            self.points = points
            return
        if kernel.name == "rbf" and not self._sparse and self.size:
            # Distances do not depend on the origin, and a near one avoids cancellation.
            self._origin = points[:: self.size // 64 + 1].mean(axis=0, dtype=np.float64)
        self.points = self._moved(points)
        self.norms = squared_norms(self.points)
        if not self._sparse and kernel.needs_differences(self.norms.max(initial=0)):
            self._by_differences, self._origin, self.points = True, None, points
        self._transposed: dict[tuple[int, int], Matrix] = {}

    def _moved(self, X: Matrix) -> Matrix:
        if self._sparse:
            return sparse.csr_array(X, dtype=self.dtype)
        if sparse.issparse(X):
            X = X.toarray()
        if self._origin is None:
            return np.asarray(X, self.dtype)
        return np.subtract(X, self._origin, out=np.empty(X.shape, self.dtype))

    def _prepared(self, X: Matrix) -> tuple[Matrix, Array]:
        if self.kernel.name == "precomputed":
            return X, np.empty(0)
        X = self._moved(X)
        return X, squared_norms(X)

    def _tile(self, X: Matrix, norms: Array, columns: slice) -> Array:
        if self.kernel.name == "precomputed":
            return np.asarray(X[:, self.points[columns]], self.dtype)
        column_norms = self.norms[columns]
        if self._by_differences:
            dots = -0.5 * cdist(X, self.points[columns], "sqeuclidean").astype(self.dtype)
            norms, column_norms = np.zeros_like(norms), np.zeros_like(column_norms)
        elif self._sparse:
            dots = (X @ self._sparse_columns(columns)).toarray(order="C")
        else:
            dots = X @ self.points[columns].T
        values = np.empty_like(dots)
        kernel_block(self.kernel.formula, dots, norms, column_norms, values)
        return values

    def _sparse_columns(self, columns: slice) -> Matrix:
        key = (columns.start, columns.stop)
        if key not in self._transposed:
            self._transposed[key] = self.points[columns].T.tocsr()
        return self._transposed[key]

    def _tiles(self, start: int, stop: int) -> list[slice]:
        # Each sparse tile costs an index as long as the features, and wide rows need large products.
        width = TILE_COLUMNS * (64 if self._sparse else 4 if self.points.shape[-1] > 128 else 1)
        return [slice(start + span.start, start + span.stop) for span in spans(stop - start, width)]

    def values(self, X: Matrix, threads: int = 1) -> Array:
        """The matrix K(x, z)."""
        matrix = np.empty((X.shape[0], self.size), self.dtype)

        def fill(rows: slice) -> None:
            prepared = self._prepared(X[rows])
            for columns in self._tiles(0, self.size):
                matrix[rows, columns] = self._tile(*prepared, columns)

        thread_map(fill, spans(X.shape[0], TILE_ROWS), self.useful_threads(X.shape[0], threads))
        return matrix

    def group_sums(self, X: Matrix, weights: Array, bounds: Sequence[int]) -> Array:
        """Σ K(x, z)·weights[z] over each group of points: (groups, rows of X, columns of weights)."""
        sums = np.zeros((len(bounds) - 1, X.shape[0], weights.shape[1]))
        prepared = self._prepared(X)
        for columns in self._tiles(0, self.size):
            values = self._tile(*prepared, columns)
            for group, (start, stop) in enumerate(pairwise(bounds)):
                start, stop = max(start, columns.start), min(stop, columns.stop)
                if start < stop:
                    sums[group] += (
                        values[:, start - columns.start : stop - columns.start] @ weights[start:stop]
                    )
        return sums

    def useful_threads(self, n_rows: int, threads: int) -> int:
        return threads if n_rows * self.size >= THREADED_FROM else 1


def near_origin(points: Matrix) -> Matrix:
    """Where Σβ = 0, w = Σβx does not depend on the origin, and a far one would cost digits."""
    return points if sparse.issparse(points) else np.subtract(points, points[:1], dtype=np.float64)


def expand(kernel: Kernel, X: Matrix, rows: Array, centres: Array, weights: Array, threads: int = 1) -> Array:
    """Σⱼ weights[j]·K(X[i], X[centres[j]]) for each i in `rows`, in float64. Σ weights = 0."""
    if kernel.name == "linear":
        direction = near_origin(X[centres]).T @ weights
        return np.concatenate([X[rows[span]] @ direction for span in spans(len(rows), 16 * TILE_ROWS)])
    basis = Basis(kernel, centres if kernel.name == "precomputed" else X[centres])
    sums = thread_map(
        lambda span: basis.group_sums(X[rows[span]], weights[:, None], (0, basis.size)).ravel(),
        spans(len(rows), TILE_ROWS),
        basis.useful_threads(len(rows), threads),
    )
    return np.concatenate(sums)
