"""When float32 kernel values are good enough.

The gradient is a sum of kernel values weighted by the multipliers, so their rounding errors grow with C
and, for RBF, with γ‖x‖². LIBSVM's float32 cache misses its own tolerance for the first reason.
"""

import numpy as np

from svmbench.solvers.kernels import Array, Kernel
from svmbench.solvers.problem import DualProblem
from svmbench.solvers.smo.state import Iterate

N_PROBES = 24  # of each of two kinds


def error_scales(kernel: Kernel, norms: Array) -> Array:
    """For each point, a generous size for the rounding error in one of its kernel values."""
    unit = np.finfo(norms.dtype).eps
    norms = norms.astype(np.float64)
    if kernel.name == "rbf":
        return unit * (1 + 2 * kernel.gamma * norms)
    if kernel.name == "precomputed":
        return np.full(len(norms), unit * np.abs(norms).max())
    with np.errstate(over="ignore", invalid="ignore"):
        reach = np.sqrt(norms * norms.max())  # no inner product of the point is larger
        if kernel.name == "linear":
            return 2 * unit * reach
        argument = kernel.gamma * reach + abs(kernel.coef0)
        if kernel.name == "sigmoid":
            return unit * (1 + 2 * argument)
        return 2 * unit * kernel.degree * argument**kernel.degree


def gradient_is_accurate(problem: DualProblem, iterate: Iterate, errors: Array, tol: float) -> bool:
    """Whether the gradient is within tol/2 of the truth, given each point's share of its `errors`.

    Their sum is a safe bound, but errors mostly cancel. So past that bound the worst-placed points and
    an even sample are recomputed in float64, and must be well inside the allowance.
    """
    if errors.sum() <= tol / 2:
        return True
    n = len(errors)
    if errors.max() > tol / 4 or n <= 8 * N_PROBES:
        return False
    probes = np.concatenate([np.argpartition(errors, -N_PROBES)[-N_PROBES:], np.arange(0, n, n // N_PROBES)])
    truth = problem.y[probes] - problem.kernel_times(iterate.beta, at=probes)
    return bool(np.ptp(truth - iterate.gradient[probes]) <= tol / 5)
