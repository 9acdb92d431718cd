"""Chooses the form of the Newton system that a problem's structure allows."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np
from scipy import sparse

from svmbench.solvers.convexity import is_convex
from svmbench.solvers.problem import (
    ILL_CONDITIONED,
    OVERFLOW,
    DualProblem,
    Solution,
    bias_interval,
    optimal_bias,
    require_memory,
)
from svmbench.solvers.qp.curvature import Curvature, Dense, is_tall, of_features
from svmbench.solvers.qp.interior import Vertex, minimise
from svmbench.solvers.qp.screening import minimise_screened
from svmbench.solvers.qp.steps import BoxQP, descent_steps, mehrotra_steps
from svmbench.solvers.threads import blas_threads

DEFAULT_STEPS = 300


@dataclass(frozen=True)
class QP:
    thread_safe: ClassVar[bool] = True

    def solve(self, problem: DualProblem) -> Solution:
        n, n_features = len(problem.y), problem.samples.X.shape[1]
        most_steps = problem.max_iter if problem.max_iter >= 0 else DEFAULT_STEPS
        order = n_features if problem.kernel.name == "linear" and is_tall(n, n_features) else n
        require_memory("qp", order, matrices=4)
        # Overflow shows in the violation below, and ends as a solution that did not converge.
        with blas_threads(problem.threads if order > 500 else 1), np.errstate(all="ignore"):
            try:
                found = (_solve_linear if problem.kernel.name == "linear" else _solve_dense)(problem, most_steps)
            except FloatingPointError:
                raise ValueError(OVERFLOW) from None
        with blas_threads(1):
            outputs = problem.kernel_times(found.beta)
        state = (found.beta, problem.y - outputs, *problem.bounds())
        least, most = bias_interval(*state)
        converged = bool(np.isfinite(found.violation) and least - most <= problem.tol)
        return Solution(
            alpha=np.abs(found.beta),
            bias=optimal_bias(*state),
            iterations=found.iterations,
            converged=converged,
            message="" if converged else f"qp did not reach tol in {found.iterations} steps. {ILL_CONDITIONED}",
            squared_weight_norm=float(found.beta @ outputs),
            chosen="qp",
        )


def _boxed(problem: DualProblem, K: Curvature) -> BoxQP:
    if not np.isfinite(K.scale):
        raise FloatingPointError
    lower, upper = problem.bounds()
    reach = 1e18 / K.scale  # stands in for C=inf: float64 could not resolve a multiplier near it
    return BoxQP(K, problem.y, np.maximum(lower, -reach), np.minimum(upper, reach))


def _solve_linear(problem: DualProblem, most_steps: int) -> Vertex:
    F = problem.samples.X if len(problem.rows) == problem.samples.X.shape[0] else problem.X
    F = F.astype(np.float64, copy=False)
    if not sparse.issparse(F):
        sample = F[:: len(F) // 256 + 1]
        # Where Σβ = 0 the origin is free, and a far one costs digits. A near one is not worth a copy.
        if (np.abs(sample.mean(axis=0)) > 10 * sample.std()).any():
            F = F - sample.mean(axis=0)
    qp = _boxed(problem, of_features(F, problem.threads))
    if problem.max_iter >= 0 or np.isinf(problem.C).any():  # a step limit is for one solve, and inf is no bound to hold
        return minimise(qp, mehrotra_steps, problem.tol, most_steps)
    return minimise_screened(qp, F.shape[1], problem.tol, most_steps)


def _solve_dense(problem: DualProblem, most_steps: int) -> Vertex:
    K = problem.kernel_matrix()
    steps, curvature = mehrotra_steps if is_convex(problem, K) else descent_steps, Dense(K)
    if not problem.kernel.always_convex:
        # A constant changes nothing where Σβ = 0, and removes negative curvature across that plane.
        K += 100 * np.abs(K).max()
    return minimise(_boxed(problem, curvature), steps, problem.tol, most_steps)
