"""Grades any fitted estimator that has the attributes of scikit-learn's SVC."""

from typing import Any

import numpy as np

from svmbench.estimator.pairs import multipliers_of, rival_row
from svmbench.estimator.svc import SVC
from svmbench.solvers.grader import combined, grade, on_upper_bound
from svmbench.solvers.kernels import Array, Matrix
from svmbench.solvers.threads import blas_threads, thread_map


def graded_fields(estimator: Any, X: Matrix, y: Array, posed_as: SVC | None, threads: int) -> dict[str, Any]:
    """The record's fields. `posed_as` states the problem that the estimator was asked to solve."""
    fields: dict[str, Any] = {}
    if getattr(estimator, "n_iter_", None) is not None:
        fields["iterations"] = int(np.sum(estimator.n_iter_))
    found = multipliers_of(estimator, y)
    if found is None:
        return fields
    fields["n_support"] = len(found.support)
    if posed_as is None:
        return fields

    paired = posed_as.pose(X, y)
    coefficients = np.zeros((paired.n_classes - 1, len(y)))
    coefficients[:, found.support] = found.coefficients
    bounded = np.zeros(len(y), dtype=bool)
    side_by_side = min(threads, len(paired.pairs)) if len(y) > 1000 else 1

    def grade_pair(number: int) -> Any:
        pair = paired.pairs[number]
        (problem,) = paired.binary(pair, [posed_as.C], threads // side_by_side, side_by_side)
        alpha = problem.y * coefficients[rival_row(pair, problem.y), problem.rows]
        bounded[problem.rows[on_upper_bound(alpha, problem.C)]] = True
        return grade(problem, alpha, float(found.intercepts[number]))

    with blas_threads(1):
        whole = combined(thread_map(grade_pair, range(len(paired.pairs)), side_by_side))
    return {
        **fields,
        "n_bounded_support": int(bounded.sum()),
        "margin": whole.margin,
        "dual_objective": whole.dual_objective,
        "duality_gap": whole.duality_gap,
        "kkt_violation": whole.kkt_violation,
        "within_tolerance": whole.within(posed_as.tol),
    }
