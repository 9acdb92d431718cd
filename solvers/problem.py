"""The binary soft-margin dual, and what a solver gives back.

    maximise  Σα − ½ Σᵢⱼ αᵢαⱼyᵢyⱼK(xᵢ, xⱼ)    subject to  Σαy = 0  and  0 ≤ α ≤ C

The solvers here work with the signed multipliers β = yα, in lower ≤ β ≤ upper with Σβ = 0, and with
the gradient g = y − Kβ. Then no loop depends on the label, and f(x) = Σβᵢ K(xᵢ, x) + bias.
"""

import threading
from collections.abc import Callable, Hashable
from dataclasses import dataclass
from typing import Any, NamedTuple, Protocol, TypeVar

import numpy as np
import psutil

from svmbench.solvers.compiled import compiled
from svmbench.solvers.expansion import Basis, expand
from svmbench.solvers.kernels import Array, Kernel, Matrix

Derived = TypeVar("Derived")

OVERFLOW = "The kernel's values overflow. Scale the features, or lower gamma or degree."
ILL_CONDITIONED = "The likely cause is unscaled features or a very large C. Try scaling the features."


class Unsupported(ValueError):
    """The solver cannot take this problem. The message says why."""


def require_memory(solver: str, order: int, matrices: int) -> None:
    """Refuse at once if that many dense float64 matrices of this order would not fit."""
    needed = 8 * matrices * order**2
    if needed > 2**28 and needed > (available := psutil.virtual_memory().available):
        raise Unsupported(
            f"{solver} needs {needed / 2**30:,.0f} GB for dense {order:,} × {order:,} matrices, and "
            f"{available / 2**30:,.0f} GB are free. Use solver=smo, which does not store the kernel matrix."
        )


class Samples:
    """The training rows that many binary problems draw on, and what solvers derive from them once."""

    def __init__(self, X: Matrix, spare_bytes: float = 0) -> None:
        self.X = X
        self.spare_bytes = spare_bytes  # for work that pays only when several kernels follow
        self.scratch: dict[int, Array] = {}  # for each thread
        self._derived: dict[Hashable, Any] = {}
        self._lock = threading.RLock()

    def memory(self, count: int, dtype: Any) -> Array:
        """This thread's last array again if it is large enough: new pages cost more than small kernels do."""
        thread, size = threading.get_ident(), count * np.dtype(dtype).itemsize
        if thread not in self.scratch or len(self.scratch[thread]) < size:
            self.scratch[thread] = np.empty(size, np.uint8)
        return self.scratch[thread][:size].view(dtype)

    def derived(self, key: Hashable, build: Callable[[], Derived]) -> Derived:
        with self._lock:
            if key not in self._derived:
                self._derived[key] = build()
            return self._derived[key]


@dataclass(frozen=True, eq=False)
class DualProblem:
    """Two classes of `samples`. A simple solver needs only `y`, `C`, `tol` and `kernel_matrix()`."""

    samples: Samples
    rows: Array  # increasing
    y: Array  # +1.0 or −1.0
    C: Array  # each row's upper bound on α
    kernel: Kernel
    tol: float = 1e-3
    max_iter: int = -1  # −1: the solver's own budget
    cache_size: float = 200.0  # MB
    threads: int = 1

    @property
    def X(self) -> Matrix:
        return self.samples.X[self.rows]

    def kernel_matrix(self) -> Array:
        """All of K, in float64."""
        X = self.X
        basis = Basis(self.kernel, self.rows if self.kernel.name == "precomputed" else X)
        matrix = basis.values(X, self.threads)
        if not np.isfinite(matrix.diagonal()).all():
            raise ValueError(OVERFLOW)
        return matrix

    def kernel_times(self, beta: Array, at: Array | None = None) -> Array:
        """Kβ in float64, or its entries `at`, without storing K."""
        used = np.flatnonzero(beta)
        rows = self.rows if at is None else self.rows[at]
        return expand(self.kernel, self.samples.X, rows, self.rows[used], beta[used], self.threads)

    def bounds(self) -> tuple[Array, Array]:
        """The box of the signed multipliers."""
        signed = self.y * self.C
        return np.minimum(signed, 0), np.maximum(signed, 0)


@dataclass(frozen=True, eq=False)
class Solution:
    alpha: Array  # exactly 0 for a row that is no support vector, and exactly C for a bounded one
    bias: float
    iterations: int = 0
    converged: bool = True
    message: str = ""  # why not
    squared_weight_norm: float | None = None  # ‖w‖², if the solver has it at hand
    chosen: str | None = None  # the name of the solver that did the work


class ProblemBatch(NamedTuple):
    """Small problems on dense samples, end to end: problem p has the places starts[p]..starts[p + 1]."""

    samples: Samples
    kernel: Kernel
    rows: Array
    starts: Array
    y: Array
    weights: Array
    Cs: Array  # increasing and finite
    tol: float


class SolutionBatch(NamedTuple):
    """The first axis is C, except in `solved`. A problem that is not solved must be given to `solve`."""

    beta: Array
    bias: Array
    iterations: Array
    squared_weight_norms: Array
    solved: Array


class DualSolver(Protocol):
    """A solver may also have `solve_path(problems)`, for problems that differ only in an increasing C,
    and `solve_batch(batch)`, for many small ones.
    """

    def solve(self, problem: DualProblem) -> Solution: ...


@compiled
def bias_interval(beta: Array, gradient: Array, lower: Array, upper: Array) -> tuple[float, float]:
    """The KKT conditions ask for a bias between these two. The first less the second is the violation."""
    least, most, total = -np.inf, np.inf, 0.0
    for t in range(len(beta)):
        least = max(least, gradient[t] if beta[t] < upper[t] else -np.inf)
        most = min(most, gradient[t] if beta[t] > lower[t] else np.inf)
        total += gradient[t]
    return (least, most) if np.isfinite(total) else (np.nan, np.nan)


@compiled
def optimal_bias(beta: Array, gradient: Array, lower: Array, upper: Array) -> float:
    """The mean over the free support vectors or, with none, the middle of the feasible interval."""
    total, n_free = 0.0, 0
    for t in range(len(beta)):
        free = (lower[t] < beta[t]) & (beta[t] < upper[t])
        total, n_free = total + (gradient[t] if free else 0.0), n_free + free
    if n_free:
        return total / n_free
    least, most = bias_interval(beta, gradient, lower, upper)
    return (least + most) / 2
