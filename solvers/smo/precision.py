"""Keeps account of the rounding error in the gradient, and removes it where it could matter.

The gradient is a sum of kernel values weighted by the multipliers, so their rounding errors grow with C
and, for RBF, with γ‖x‖². LIBSVM's float32 cache misses its own tolerance for the first reason.
"""

import numpy as np

from svmbench.solvers.compiled import compiled
from svmbench.solvers.kernels import Array, Kernel
from svmbench.solvers.problem import DualProblem, bias_interval
from svmbench.solvers.smo.descent import Descent
from svmbench.solvers.smo.state import Iterate

N_PROBES = 20  # of each of three kinds
FLAT_OUTPUTS = 1e-2
FLOAT32_UNIT = 2.0**-24


@compiled
def tolerance_for(spread: float, tol: float) -> float:
    """At a tiny C any choice of support vectors meets tol, so it is then taken relative to the outputs' spread."""
    return max(tol * spread, 1e-14) if 0 < spread < FLAT_OUTPUTS else tol


def error_factors(kernel: Kernel, norms: Array) -> tuple[Array, Array]:
    """The error in K[i, j] is generously about the first factor's i times the second's j."""
    unit, norms = np.finfo(norms.dtype).eps, np.abs(norms, dtype=np.float64)
    if kernel.name == "rbf":  # K[i, j] is negligible unless the two norms are alike
        return np.ones(len(norms)), unit * (1 + 2 * kernel.gamma * norms)
    with np.errstate(over="ignore"):
        if kernel.name == "poly":
            size, unit = (kernel.gamma * norms + abs(kernel.coef0)) ** (kernel.degree / 2), unit * kernel.degree
        else:
            size = np.sqrt(1 + kernel.gamma * norms + abs(kernel.coef0) if kernel.name == "sigmoid" else norms)
    return size, 2 * unit * size


class RoundingLedger:
    """It starts from an exact gradient."""

    def __init__(self, problem: DualProblem, descent: Descent, beta: Array) -> None:
        self._descent = descent
        self._by_row, self._by_column = error_factors(problem.kernel, descent.source.norms)
        self.worst_value = float(self._by_row.max()) * float(self._by_column.max())
        self._settled_beta = beta.copy()
        self._older: Array | None = None  # each row's error from before that, where it was not recomputed

    def _owed(self, iterate: Iterate) -> Array:
        return np.abs(iterate.beta - self._settled_beta) * self._by_column

    def doubtful_rows(self, problem: DualProblem, iterate: Iterate, tol: float) -> Array | None:
        """The rows to recompute before convergence is claimed; None if the gradient is within tol/2 on them.

        Adding up the errors gives a safe bound, but they mostly cancel. So past that bound the worst-placed
        rows and an even sample are recomputed, and must be well inside the allowance.
        """
        owed = self._owed(iterate)
        total = owed.sum()
        if self._older is None and total * self._by_row.max() <= tol / 2:
            return None
        beta, gradient, lower, upper = iterate
        bounds = total * self._by_row + (0 if self._older is None else self._older)
        least, most = bias_interval(*iterate)
        # Any other row meets the conditions whatever its error is.
        reach = 2 * bounds + tol
        rising, falling = gradient + reach >= min(least, most), gradient - reach <= max(least, most)
        rows = np.flatnonzero((rising & (beta < upper)) | (falling & (beta > lower)))
        if bounds[rows].max() <= tol / 2:
            return None
        if self._older is not None and len(stale := rows[self._older[rows] > 0]):
            gradient[stale], self._older[stale] = problem.y[stale] - problem.kernel_times(beta, at=stale), 0
            if np.subtract(*bias_interval(*iterate)) > tol:
                return rows
        if len(rows) <= 4 * N_PROBES or owed.max() * self._by_row[rows].max() > tol / 4:
            return rows
        worst = [
            np.argpartition(values[rows], -N_PROBES)[-N_PROBES:] for values in (owed, self._by_row * self._by_column)
        ]
        probes = np.concatenate([*(rows[places] for places in worst), rows[:: len(rows) // N_PROBES]])
        truth = problem.y[probes] - problem.kernel_times(beta, at=probes)
        return None if np.ptp(truth - gradient[probes]) <= tol / 5 else rows

    def settle(self, problem: DualProblem, iterate: Iterate, rows: Array | None) -> None:
        """Recompute the gradient in float64, on these rows or on all."""
        if rows is None or problem.kernel.name == "linear":  # whose centred points shift the whole gradient
            iterate.gradient[:], self._older = problem.y - problem.kernel_times(iterate.beta), None
        else:
            iterate.gradient[rows] = problem.y[rows] - problem.kernel_times(iterate.beta, at=rows)
            self._older = self._owed(iterate).sum() * self._by_row + (0 if self._older is None else self._older)
            self._older[rows] = 0
        self._settled_beta = iterate.beta.copy()

    def mend_outliers(self, problem: DualProblem, iterate: Iterate, tol: float) -> bool:
        """With a large gamma, a few points far from the origin cause most of the error. Mend just their rows."""
        if problem.kernel.name != "rbf" or len(iterate.beta) < 500:
            return False
        owed, far = self._owed(iterate), self._by_column > 4 * FLOAT32_UNIT
        if not far.any() or owed[far].max() <= tol / 4:
            return False
        worst = np.flatnonzero(far & (owed > tol / 16))
        change = (iterate.beta - self._settled_beta)[worst]
        if len(worst) > np.count_nonzero(iterate.beta) // 4 or not self._descent.sharpen(iterate, worst, change):
            return False
        self._settled_beta[worst], self._by_column[worst] = iterate.beta[worst], FLOAT32_UNIT
        return True
