"""The dual, handed to the cvxopt library as a general quadratic programme."""

from dataclasses import dataclass

import cvxopt
import numpy as np

from svmbench.solvers.convexity import centred, is_convex
from svmbench.solvers.problem import ILL_CONDITIONED, DualProblem, Solution, Unsupported, optimal_bias, require_memory


@dataclass(frozen=True)
class Cvxopt:
    def solve(self, problem: DualProblem) -> Solution:
        y, n = problem.y, len(problem.y)
        require_memory("cvxopt", n, matrices=5)
        K = problem.kernel_matrix()
        if not is_convex(problem, K):
            raise Unsupported(
                "cvxopt needs a convex problem, and this kernel's matrix is not positive semidefinite. "
                "Use solver=smo or solver=qp."
            )
        curvature = float(np.abs(centred(K).diagonal()).mean()) or 1.0
        # cvxopt's start and tolerances assume variables of order one.
        unit = min(float(problem.C.min()), 1e3 / curvature)
        Q = (K if problem.kernel.always_convex else centred(K)) * np.outer(y * unit, y)
        capped = np.flatnonzero(np.isfinite(problem.C))
        variables = [*range(n), *capped.tolist()]
        G = cvxopt.spmatrix([-1.0] * n + [1.0] * len(capped), range(len(variables)), variables)
        h = np.concatenate([np.zeros(n), problem.C[capped] / unit])
        # Its tolerances are on the gap, where ours is on the gradient: about the gap's square root.
        options = {"show_progress": False, "abstol": 0.0, "reltol": max(1e-4 * problem.tol**2, 1e-12)}
        if problem.max_iter >= 0:
            options["maxiters"] = max(problem.max_iter, 1)
        P, q, h, A, b = map(cvxopt.matrix, (Q, -np.ones(n), h, y[None, :], 0.0))
        try:
            answer = cvxopt.solvers.qp(P, q, G, h, A, b, options=options)
        except (ArithmeticError, ValueError) as error:
            raise ValueError(f"cvxopt failed ({error}). {ILL_CONDITIONED}") from error

        alpha = np.clip(np.ravel(answer["x"]) * unit, 0, problem.C)
        # A bound is active where its multiplier outweighs the slack, both in the gradient's units.
        active = np.ravel(answer["s"]) * unit * curvature < np.ravel(answer["z"])
        at_C = np.zeros(n, dtype=bool)
        at_C[capped] = active[n:]
        alpha = np.where(alpha < problem.C / 2, np.where(active[:n], 0, alpha), np.where(at_C, problem.C, alpha))
        room = np.minimum(alpha, problem.C - alpha)
        if room.any():  # the free multipliers make up what that took from Σαy = 0
            alpha = np.clip(alpha - y * (alpha @ y) * room / room.sum(), 0, problem.C)
        converged = answer["status"] == "optimal"
        return Solution(
            alpha=alpha,
            bias=optimal_bias(y * alpha, y - K @ (y * alpha), *problem.bounds()),
            iterations=answer["iterations"],
            converged=converged,
            message="" if converged else f"cvxopt stopped short of its tolerance. {ILL_CONDITIONED}",
        )
