"""Where SMO's kernel values come from: dense points, sparse points, or stored inner products."""

from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from svmbench.solvers.compiled import inner
from svmbench.solvers.kernels import Array, Formula, Matrix, squared_norms
from svmbench.solvers.problem import DualProblem, Samples
from svmbench.solvers.threads import spans, thread_map

DENSE, DIFFERENCES, SPARSE, STORED = range(4)
STORED_FROM = 100  # features; with fewer, a product is computed faster than it is fetched
HASH_BUCKETS = 1 << 16


class Source(NamedTuple):
    """One type for every layout, so that SMO is compiled once. What a layout does not use is empty."""

    layout: int
    cost: int  # of computing a kernel value, in reads of a cached one
    formula: Formula
    norms: Array
    points: Array
    stored: Array
    stored_rows: Array
    indptr: Array
    indices: Array
    data: Array


def make_source(problem: DualProblem, dtype: Any) -> Source:
    samples, rows, kernel = problem.samples, problem.rows, problem.kernel
    no_indices, no_values = np.empty(0, np.int64), np.empty(0, dtype)
    layout, points, stored = DENSE, np.empty((len(rows), 0), dtype), np.empty((0, 0), dtype)
    indptr, indices, data = no_indices, no_indices, no_values
    centred = kernel.name in ("rbf", "linear") and not sparse.issparse(samples.X)
    if kernel.name == "precomputed":
        layout, stored = STORED, samples.derived("kernel", lambda: np.require(samples.X, dtype, ["C", "W"]))
        norms = stored[rows, rows]
    elif dtype is np.float32 and _worth_storing(samples):
        layout, stored = STORED, samples.derived(("dots", centred), lambda: _all_dots(problem, centred))
        norms = stored[rows, rows]
    elif sparse.issparse(samples.X):
        X = problem.X.astype(dtype)
        layout, norms = SPARSE, squared_norms(X)
        indptr, indices, data = X.indptr.astype(np.int64), X.indices.astype(np.int64), X.data
    elif dtype is np.float32:
        points, norms = samples.derived(("rounded", centred), lambda: _rounded(problem, centred))
        if len(rows) < len(points):
            points, norms = points.take(rows, axis=0), norms[rows]
    else:
        points = np.ascontiguousarray(problem.X, dtype)
        moved = points - points.mean(axis=0) if centred else points
        norms = squared_norms(moved)
        if kernel.needs_differences(norms.max()):
            layout, norms = DIFFERENCES, np.zeros_like(norms)
        else:
            points = moved
    cost = 4 + (points.shape[1] // 12 if layout != SPARSE else len(data) // len(rows) // 8)
    return Source(layout, cost, kernel.formula, norms, points, stored, rows, indptr, indices, data)


def _worth_storing(samples: Samples) -> bool:
    n_rows, n_features = samples.X.shape
    return n_features >= STORED_FROM and 4 * n_rows**2 <= samples.spare_bytes


def _rounded(problem: DualProblem, centred: bool) -> tuple[Array, Array]:
    """All the samples in float32, and their squared norms."""
    X = problem.samples.X
    origin = X[:: len(X) // 256 + 1].mean(axis=0, dtype=np.float64) if centred else 0.0
    points, norms = np.empty(X.shape, np.float32), np.empty(len(X), np.float32)

    def convert(rows: slice) -> None:
        with np.errstate(over="ignore"):  # the solver sees the infinite norm, and takes float64
            np.subtract(X[rows], origin, out=points[rows])
            norms[rows] = squared_norms(points[rows])

    thread_map(convert, spans(len(X), 200_000 // X.shape[1] + 1), problem.threads)
    return points, norms


def _all_dots(problem: DualProblem, centred: bool) -> Array:
    X: Matrix = problem.samples.X
    if not sparse.issparse(X):
        points, _ = _rounded(problem, centred)
        return points @ points.T
    dots, transposed = np.empty((X.shape[0],) * 2, np.float32), X.T.tocsr()
    for rows in spans(X.shape[0], 512):
        dots[rows] = (X[rows] @ transposed).toarray()
    return dots


@inner
def take_points(source: Source, rows: Array) -> Array:
    taken = np.empty((len(rows), source.points.shape[1]), source.points.dtype)
    for position in range(len(rows)):
        row = np.uint64(rows[position])
        for feature in range(taken.shape[1]):
            taken[position, feature] = source.points[row, feature]
    return taken


@inner
def inner_products(source: Source, rows: Array, left: Array, columns: Array, right: Array, out: Array) -> None:
    """⟨x, z⟩ for the given rows and columns, whose dense points are `left` and `right`."""
    if source.layout == DENSE:
        np.dot(left, right.T, out)
    elif source.layout == STORED:
        for r in range(len(rows)):
            stored_row = source.stored[source.stored_rows[rows[r]]]
            for c in range(len(columns)):
                out[r, c] = stored_row[np.uint64(source.stored_rows[np.uint64(columns[c])])]
    elif source.layout == DIFFERENCES:
        # With norms of zero, −½‖x − z‖² takes the place of the inner product.
        for r in range(len(rows)):
            for c in range(len(columns)):
                distance = 0.0
                for feature in range(left.shape[1]):
                    difference = left[r, feature] - right[c, feature]
                    distance += difference * difference
                out[r, c] = -0.5 * distance
    else:
        _sparse_products(source.indptr, source.indices, source.data, rows, columns, out)


@inner
def _sparse_products(indptr: Array, indices: Array, data: Array, rows: Array, columns: Array, out: Array) -> None:
    """Hash the rows' entries by feature, then stream the columns past them: only overlaps cost."""
    n_entries = 0
    for row in rows:
        n_entries += indptr[row + 1] - indptr[row]
    newest = np.empty(HASH_BUCKETS, np.int64)
    for bucket in range(HASH_BUCKETS):
        newest[bucket] = -1
    chain = np.empty((n_entries, 3), np.int64)  # the bucket's previous link, the row, the entry
    link = 0
    for r in range(len(rows)):
        for entry in range(indptr[rows[r]], indptr[rows[r] + 1]):
            bucket = indices[entry] & (HASH_BUCKETS - 1)
            chain[link, 0], chain[link, 1], chain[link, 2] = newest[bucket], r, entry
            newest[bucket] = link
            link += 1
    for c in range(len(columns)):
        for r in range(len(rows)):
            out[r, c] = 0
        for entry in range(indptr[columns[c]], indptr[columns[c] + 1]):
            link = newest[indices[entry] & (HASH_BUCKETS - 1)]
            while link >= 0:
                if indices[chain[link, 2]] == indices[entry]:
                    out[chain[link, 1], c] += data[chain[link, 2]] * data[entry]
                link = chain[link, 0]
