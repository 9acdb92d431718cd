"""The kernel matrix as the interior-point method needs it: products, and solves with K + diagonal."""

from collections.abc import Callable
from typing import Protocol

import numpy as np
from scipy import sparse
from scipy.linalg import blas, get_lapack_funcs

from svmbench.solvers.kernels import Array, Matrix, squared_norms
from svmbench.solvers.threads import spans, stop_if_abandoned, thread_map

Solve = Callable[[Array], Array]
WHOLE_UP_TO, PANEL = 8000, 256  # rows


class Curvature(Protocol):
    scale: float  # the size of K's diagonal
    correctors: int  # extra solves that a step is worth, given what its factorisation costs

    def times(self, vector: Array) -> Array: ...

    def factor(self, diagonal: Array) -> Solve | None:
        """A solver for (K + diag(diagonal))·x = b, or None if that is not positive definite."""

    def restricted(self, rows: Array) -> "Curvature": ...


def _by_panels(symmetric: Array) -> tuple[Array, bool]:
    """As potrf, which Ctrl-C cannot reach into. All of it is NumPy's, since SciPy's threads would compete."""
    factor, n = symmetric.T, len(symmetric)
    for panel in spans(n, PANEL):
        stop_if_abandoned()
        done, rest, below = slice(panel.start), slice(panel.start, n), slice(panel.stop, n)
        symmetric[panel, rest] -= factor[panel, done] @ factor[rest, done].T
        try:
            factor[panel, panel] = corner = np.linalg.cholesky(factor[panel, panel])
        except np.linalg.LinAlgError:
            return factor, True
        symmetric[panel, below] = np.linalg.inv(corner) @ symmetric[panel, below]
    return factor, False


def _cholesky(symmetric: Array) -> Solve | None:
    factorise, back_substitute = get_lapack_funcs(("potrf", "trtrs"), (symmetric,))
    if len(symmetric) > WHOLE_UP_TO:
        factor, failed = _by_panels(symmetric)
    else:
        factor, failed = factorise(symmetric.T, lower=True, overwrite_a=True, clean=False)
    if failed:
        return None

    def solve(b: Array) -> Array:
        # Two triangular solves: for one right-hand side, potrs would repack the whole factor.
        half, _ = back_substitute(factor, b, lower=True)
        return back_substitute(factor, half, lower=True, trans=1)[0].astype(np.float64, copy=False)

    return solve


class Dense:
    """One n × n Cholesky factorisation for each step."""

    def __init__(self, K: Array) -> None:
        self._K, self._work = K, np.empty_like(K)
        self.correctors = min(len(K) // 400, 4)
        self.scale = float(np.abs(K.diagonal()).mean()) or 1.0

    def times(self, vector: Array) -> Array:
        return blas.dsymv(1.0, self._K.T, vector)

    def factor(self, diagonal: Array) -> Solve | None:
        n, work = len(diagonal), self._work
        # While the diagonal is strong, float32 gives as good a direction in half the time. The residuals
        # stay in float64, so the later steps make up for its error.
        if n > 500 and 1e-6 < self.scale < 1e6 and 1e-7 * n < diagonal.min() / self.scale and diagonal.max() < 1e20:
            work = work.reshape(-1).view(np.float32)[: n * n].reshape(n, n)
        np.copyto(work, self._K)
        work.flat[:: n + 1] += diagonal
        return _cholesky(work)

    def restricted(self, rows: Array) -> Curvature:
        return Dense(self._K[np.ix_(rows, rows)])


class LowRank:
    """K = FFᵀ with few columns. Woodbury's identity makes a step linear in the rows."""

    def __init__(self, F: Matrix, threads: int) -> None:
        self._F, self._threads = F, threads
        self.correctors = min(F.shape[1] // 400, 4)
        self.scale = float(squared_norms(F).mean()) or 1.0

    def times(self, vector: Array) -> Array:
        return self._F @ (self._F.T @ vector)

    def factor(self, diagonal: Array) -> Solve | None:
        F, inverse = self._F, 1 / diagonal
        n, rank = F.shape

        def gram(part: slice) -> Array:
            total = np.zeros((rank, rank))
            for start in range(part.start, part.stop, 1024):
                rows = slice(start, min(start + 1024, part.stop))
                scaled = (F[rows].toarray() if sparse.issparse(F) else F[rows]) * np.sqrt(inverse[rows, None])
                total += scaled.T @ scaled
            return total

        # The parts do not depend on the threads, so neither does the rounding.
        parts = spans(n, max(n // 8 + 1, 10_000_000 // rank**2, 1024))
        solve_small = _cholesky(sum(thread_map(gram, parts, self._threads), np.eye(rank)))
        if solve_small is None:
            return None
        return lambda b: inverse * (b - F @ solve_small(F.T @ (inverse * b)))

    def restricted(self, rows: Array) -> Curvature:
        return of_features(self._F[rows], self._threads)


def is_tall(n_rows: int, n_features: int) -> bool:
    return n_rows >= 2 * n_features


def of_features(F: Matrix, threads: int) -> Curvature:
    """FFᵀ, in the cheaper form."""
    if is_tall(*F.shape):
        return LowRank(F, threads)
    K = F @ F.T
    return Dense(K.toarray(order="C") if sparse.issparse(K) else K)
