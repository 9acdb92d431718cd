"""Whether a kernel matrix makes the dual convex, and whether it separates the classes."""

import numpy as np
from scipy import sparse
from scipy.linalg import lapack
from scipy.optimize import nnls

from svmbench.solvers.kernels import Array
from svmbench.solvers.problem import DualProblem

SEPARABILITY_ROWS = 1500
NARROWEST_MARGIN = 1e-7  # of the data's radius; float64 cannot solve for less


def centred(K: Array) -> Array:
    """K with its feature vectors moved to their mean. Where Σβ = 0, βᵀKβ is the same."""
    means = K.mean(axis=0)
    moved = K - means
    moved -= (means - means.mean())[:, None]
    return moved


def is_convex(problem: DualProblem, K: Array) -> bool:
    if problem.kernel.always_convex:
        return True
    trial = centred(K)
    trial.flat[:: len(K) + 1] += 1e-12 * len(K) * np.abs(K).max() + 1e-300
    return bool(lapack.dpotrf(trial.T, overwrite_a=True, clean=False)[1] == 0)


def require_separable(problem: DualProblem) -> None:
    """Raise if the classes' convex hulls meet in the kernel's feature space.

    A large nonlinear problem is judged by a sample, which can prove overlap but not rule it out.
    """
    y, X = problem.y, problem.samples.X
    if problem.kernel.name == "linear" and X.shape[1] <= SEPARABILITY_ROWS:
        features = problem.X.toarray() if sparse.issparse(X) else problem.X.astype(np.float64)
        features -= features.mean(axis=0)
        features /= np.maximum(np.abs(features).max(axis=0), 1e-300)
    else:
        sample = _telling_rows(problem)
        y = y[sample]
        K = centred(DualProblem(problem.samples, problem.rows[sample], y, y, problem.kernel).kernel_matrix())
        factor, pivots, rank, _ = lapack.dpstrf(K.T, lower=True, overwrite_a=True)
        if rank >= len(y) - 1:  # affinely independent points can be split in any way
            return
        features, y = np.tril(factor[:, :rank]), y[pivots - 1]
    radius = np.linalg.norm(features, axis=1).max() or 1.0
    # Least distance between the hulls: Σαyφ = 0 and Σαy = 0 with Σα = 1 and α ≥ 0, if they meet.
    system = np.vstack([features.T * (y / radius), y, np.ones(len(y))])
    _, distance = nnls(system, np.eye(len(system))[-1], maxiter=30 * len(y))
    if distance < NARROWEST_MARGIN:
        raise ValueError("The classes are not separable with this kernel, so C=inf has no solution. Use a finite C.")


def _telling_rows(problem: DualProblem) -> Array:
    """An even sample, and the rows that look identical to one of the other class."""
    X, y = problem.X, problem.y
    sample = np.arange(0, len(y), -(-len(y) // SEPARABILITY_ROWS))
    signature = X @ np.random.default_rng(0).random(X.shape[1])
    order = np.argsort(signature)
    same = np.isclose(signature[order[1:]], signature[order[:-1]], rtol=1e-14, atol=0)
    clashes = np.flatnonzero(same & (y[order[1:]] != y[order[:-1]]))[:10]
    return np.unique(np.concatenate([sample, order[clashes], order[clashes + 1]]))
