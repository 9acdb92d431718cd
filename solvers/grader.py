"""One judge for every solver: it recomputes the optimality conditions in float64 from the multipliers."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from svmbench.solvers.kernels import Array
from svmbench.solvers.problem import DualProblem, bias_interval

ON_BOUND = 1e-9  # relative to C: rounding in another library's α·y and C·weight


@dataclass(frozen=True)
class Grade:
    dual_objective: float
    duality_gap: float
    kkt_violation: float
    margin: float | None  # None if ‖w‖² is not positive, as an indefinite kernel allows
    feasible: bool

    def within(self, tol: float) -> bool:
        return self.feasible and self.kkt_violation <= 2 * tol


def margin_of(squared_weight_norm: float) -> float | None:
    return 2 / math.sqrt(squared_weight_norm) if squared_weight_norm > 0 else None


def on_upper_bound(alpha: Array, C: Array) -> Array:
    return alpha >= C * (1 - ON_BOUND)


def grade(problem: DualProblem, alpha: Array, bias: float) -> Grade:
    """The violation is LIBSVM's stopping measure, or the bias's distance from its interval if greater."""
    y, C = problem.y, problem.C
    feasible = alpha.min() >= 0 and (alpha <= C * (1 + ON_BOUND)).all() and abs(alpha @ y) <= 1e-6 * alpha.sum()
    beta = y * np.where(on_upper_bound(alpha, C), C, alpha)
    outputs = problem.kernel_times(beta)
    squared_weight_norm = float(beta @ outputs)
    least, most = bias_interval(beta, y - outputs, *problem.bounds())
    dual = float(alpha.sum()) - squared_weight_norm / 2
    slack = np.maximum(1 - y * (outputs + bias), 0)
    # A hard margin has no price for slack. The multipliers' own is exact at the optimum.
    primal = squared_weight_norm / 2 + float(np.where(np.isinf(C), alpha, C) @ slack)
    return Grade(
        dual_objective=dual,
        duality_gap=primal - dual,
        kkt_violation=max(least - most, least - bias, bias - most, 0.0),
        margin=margin_of(squared_weight_norm),
        feasible=bool(feasible),
    )


def combined(grades: Sequence[Grade]) -> Grade:
    """One grade for all the class pairs of a model."""
    return Grade(
        dual_objective=sum(g.dual_objective for g in grades),
        duality_gap=sum(g.duality_gap for g in grades),
        kkt_violation=max(g.kkt_violation for g in grades),
        margin=min((g.margin for g in grades if g.margin is not None), default=None),
        feasible=all(g.feasible for g in grades),
    )
