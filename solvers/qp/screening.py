"""Many rows and few features: solve for the rows near the margin, and hold the rest on their bounds."""

import numpy as np

from svmbench.solvers.kernels import Array
from svmbench.solvers.problem import bias_interval, optimal_bias
from svmbench.solvers.qp.interior import Vertex, minimise
from svmbench.solvers.qp.steps import BoxQP, mehrotra_steps

THINNING = 4
ROUNDS = 8


def minimise_tall(qp: BoxQP, rank: int, tol: float, most_steps: int) -> Vertex:
    """A sample's model says which rows are near the margin. The result is checked on every row."""
    n = len(qp.p)
    smaller_class = min(np.count_nonzero(qp.p > 0), np.count_nonzero(qp.p < 0))
    if n < max(20_000, 100 * rank) or smaller_class < 100 * THINNING:
        return minimise(qp, mehrotra_steps, tol, most_steps)

    sample = np.sort(np.random.default_rng(0).permutation(n)[: n // THINNING])
    thinned = BoxQP(
        qp.K.restricted(sample), qp.p[sample], THINNING * qp.lower[sample], THINNING * qp.upper[sample]
    )
    guess = minimise_tall(thinned, rank, tol, most_steps)
    iterations = guess.iterations
    beta = np.zeros(n)
    beta[sample] = guess.beta
    gradient = qp.gradient(beta)
    pull = gradient - optimal_bias(guess.beta, gradient[sample], thinned.lower, thinned.upper)
    beta = np.where(pull > 0, qp.upper, qp.lower)

    near = np.zeros(n, dtype=bool)
    extra = max(min(n // 8, np.count_nonzero(beta)), 20 * rank)
    for _ in range(ROUNDS):
        near[np.argpartition(np.abs(pull), extra)[:extra]] = True
        rows = np.flatnonzero(near)
        held = np.where(near, 0.0, beta)
        if len(rows) > n // 2:
            break
        if not qp.lower[rows].sum() < -held.sum() < qp.upper[rows].sum():
            extra = min(2 * extra, n - 1)
            continue
        part = BoxQP(
            qp.K.restricted(rows), qp.gradient(held)[rows], qp.lower[rows], qp.upper[rows], -held.sum()
        )
        found = minimise(part, mehrotra_steps, tol, most_steps)
        iterations += found.iterations
        beta[rows] = found.beta
        gradient = qp.gradient(beta)
        least, most = bias_interval(beta, gradient, qp.lower, qp.upper)
        if least - most <= tol / 10 and found.violation <= tol:
            return Vertex(beta, least - most, iterations)
        now = gradient - optimal_bias(found.beta, gradient[rows], part.lower, part.upper)
        wrong = ~near & _misplaced(now, beta, qp)
        if np.count_nonzero(wrong) > extra:  # the held rows dragged the model away: widen the band
            extra = min(2 * extra, n - 1)
        else:
            near |= wrong
            pull = now
    whole = minimise(qp, mehrotra_steps, tol, most_steps)
    return whole._replace(iterations=iterations + whole.iterations)


def _misplaced(pull: Array, beta: Array, qp: BoxQP) -> Array:
    return np.where(pull > 0, beta < qp.upper, beta > qp.lower)
