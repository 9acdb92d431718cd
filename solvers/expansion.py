"""Kernel values against fixed points, and weighted sums of them, in tiles that stay in the CPU's cache."""

import math
from collections.abc import Callable, Iterator

import numpy as np
from scipy import sparse
from scipy.spatial.distance import cdist

from svmbench.solvers.compiled import borrowed, compiled
from svmbench.solvers.kernels import Array, Formula, Kernel, Matrix, kernel_block, kernel_row, squared_norms
from svmbench.solvers.threads import Result, spans, thread_map

TILE = 256  # rows and points: float64 products that fit in L2
WIDE = 128  # features from which BLAS needs larger tiles to reach its speed
STRIP = 64
LINEAR_ROWS = 4096
THREADED_FROM = 200_000  # kernel values; fewer take less time than waking a thread


@compiled
def _add_weighted(
    formula: Formula,
    dots: Array,
    point_norms: Array,
    row_norms: Array,
    weights: Array,
    bounds: Array,
    sums: Array,
    values: Array,
) -> None:
    """sums[group, row] += Σ K(point, row)·weights[point] over a tile of `dots`, which is points × rows."""
    dots, row_norms, weights, sums, values = borrowed((dots, row_norms, weights, sums, values))
    n_points, n_rows = dots.shape
    product = np.empty(sums.shape[1:])
    for group in range(len(bounds) - 1):
        total, stop = sums[group].reshape(-1), min(bounds[group + 1], n_points)
        for first in range(max(bounds[group], 0), stop, STRIP):
            count = min(STRIP, stop - first)
            if n_rows == 1:  # then the vectors run along the points
                strip = slice(first, first + count)
                kernel_row(
                    formula, dots.reshape(-1)[strip], row_norms[0], point_norms[strip], values.reshape(-1)[:count]
                )
            else:
                for p in range(count):
                    kernel_row(formula, dots[first + p], point_norms[first + p], row_norms, values[p])
            if weights.shape[1] == 1:
                for p in range(count):
                    weight = weights[first + p, 0]
                    for t in range(n_rows):
                        total[t] += weight * values[p, t]
            else:
                np.dot(values[:count].T, weights[first : first + count], product)
                addend = product.reshape(-1)
                for t in range(len(total)):
                    total[t] += addend[t]


class Basis:
    """The functions K(·, z) for the rows z of `points`, in float64.

    For a precomputed kernel, `points` are the column numbers of the values to take.
    """

    def __init__(self, kernel: Kernel, points: Matrix) -> None:
        self.kernel, self.size = kernel, points.shape[0]
        self._sparse, self._precomputed = sparse.issparse(points), kernel.name == "precomputed"
        self._origin, self._by_differences = None, False
        if kernel.name == "rbf" and not self._sparse and self.size:
            # Distances do not depend on the origin, and a near one avoids cancellation.
            self._origin = points[:: self.size // 64 + 1].mean(axis=0, dtype=np.float64)
        self._points, self._norms = self._prepared(points)
        if not self._sparse and kernel.needs_differences(self._norms.max(initial=0)):
            self._origin, self._by_differences = None, True
            self._points, self._norms = self._prepared(points)
        wide = self._sparse or points.shape[-1] >= WIDE
        self.rows_per_tile = TILE * (4 if wide else 1)
        self._tile_size = self.rows_per_tile * TILE * (2 if wide else 1)

    def _prepared(self, X: Matrix) -> tuple[Matrix, Array]:
        """X in the points' layout and about their origin, with its squared norms."""
        if self._sparse:
            X = sparse.csr_array(X, dtype=np.float64)
        elif not self._precomputed:
            X = X.toarray() if sparse.issparse(X) else X
            X = np.asarray(X, np.float64) if self._origin is None else X - self._origin
        return X, np.zeros(X.shape[0]) if self._precomputed or self._by_differences else squared_norms(X)

    def _dots(self, X: Matrix) -> Iterator[tuple[slice, Array, Array]]:
        """For each tile of points: where it is, its products with X's rows, and those rows' norms."""
        X, norms = self._prepared(X)
        transposed = X.T.tocsr() if self._sparse else X.T
        tiles = spans(self.size, max(self._tile_size // max(X.shape[0], 1), TILE))
        room = np.empty((tiles[0].stop if tiles else 0, X.shape[0]))
        for span in tiles:
            points = self._points[span]
            if self._precomputed:
                dots = np.ascontiguousarray(transposed[points], np.float64)
            elif self._by_differences:  # with norms of zero, −½‖x − z‖² takes the product's place
                dots = -0.5 * cdist(points, X, "sqeuclidean")
            elif self._sparse:
                dots = (points @ transposed).toarray(order="C")
            else:
                dots = np.matmul(points, transposed, out=room[: len(points)])
            yield span, dots, norms

    def values(self, X: Matrix, threads: int = 1) -> Array:
        """The matrix K(x, z)."""
        matrix = np.empty((X.shape[0], self.size))

        def fill(rows: slice) -> None:
            for span, dots, norms in self._dots(X[rows]):
                tile = np.empty_like(dots)
                kernel_block(self.kernel.formula, dots, self._norms[span], norms, tile)
                matrix[rows, span] = tile.T

        self.over_rows(fill, X.shape[0], threads)
        return matrix

    def group_sums(self, X: Matrix, weights: Array, bounds: Array) -> Array:
        """Σ K(x, z)·weights[z] over each group of points: (groups, rows of X, columns of weights)."""
        sums = np.zeros((len(bounds) - 1, X.shape[0], weights.shape[1]))
        formula, room = self.kernel.formula, np.empty((STRIP, X.shape[0]))
        for span, dots, norms in self._dots(X):
            _add_weighted(formula, dots, self._norms[span], norms, weights[span], bounds - span.start, sums, room)
        return sums

    def over_rows(self, work: Callable[[slice], Result], n_rows: int, threads: int, most: int = 2**30) -> list[Result]:
        """`work` on tiles of at `most` so many rows, in threads if there is enough to do."""
        threads = threads if n_rows * self.size >= THREADED_FROM else 1
        n_tiles = math.ceil(n_rows / min(self.rows_per_tile, most) / threads) * threads
        return thread_map(work, spans(n_rows, 8 * math.ceil(n_rows / max(n_tiles, 1) / 8) or 1), threads)


def weighted_sum(X: Matrix, rows: Array, weights: Matrix, origin: int) -> Matrix:
    """Σ weights[j]·(X[rows[j]] − X[origin]). Where Σβ = 0 any origin gives w, but a far one costs digits."""
    if sparse.issparse(X):
        return X[rows].T @ weights
    total = np.zeros((X.shape[1], *weights.shape[1:]))
    for span in spans(len(rows), LINEAR_ROWS):
        total += np.subtract(X[rows[span]], X[origin], dtype=np.float64).T @ weights[span]
    return total


def expand(kernel: Kernel, X: Matrix, rows: Array, centres: Array, weights: Array, threads: int = 1) -> Array:
    """Σⱼ weights[j]·K(X[i], X[centres[j]]) for each i in `rows`, in float64. Σ weights = 0."""
    if kernel.name == "linear":
        direction = weighted_sum(X, centres, weights, origin=rows[0])
        return np.concatenate([X[rows[span]] @ direction for span in spans(len(rows), LINEAR_ROWS)])
    basis = Basis(kernel, centres if kernel.name == "precomputed" else X[centres])
    column, bounds = weights.reshape(-1, 1), np.array([0, basis.size])
    return np.concatenate(
        basis.over_rows(lambda span: basis.group_sums(X[rows[span]], column, bounds).ravel(), len(rows), threads)
    )
