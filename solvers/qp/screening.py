"""Many rows and few features: solve for the rows near the margin, and hold the rest on their bounds."""

import math

import numpy as np

from svmbench.solvers.problem import bias_interval, optimal_bias
from svmbench.solvers.qp.interior import Vertex, minimise
from svmbench.solvers.qp.steps import BoxQP, mehrotra_steps

THINNING = 4
ROUNDS = 8
GUESS_TOL = 10.0  # a sample only places the band, so its first answer will do


def minimise_screened(qp: BoxQP, rank: int, tol: float, most_steps: int) -> Vertex:
    """A sample's model says which rows are near the margin. The result is checked on every row."""
    n = len(qp.p)
    band = max(n // 10, 4 * math.isqrt(n * rank))  # a sample's model is the less sure the more features it has
    smaller_class = min(np.count_nonzero(qp.p > 0), np.count_nonzero(qp.p < 0))
    if n < 20_000 or band > n // 4 or smaller_class < 25 * THINNING:
        return minimise(qp, mehrotra_steps, tol, most_steps)

    sample = np.sort(np.random.default_rng(0).permutation(n)[: n // THINNING])
    lower, upper = THINNING * qp.lower[sample], THINNING * qp.upper[sample]
    guess = minimise_screened(BoxQP(qp.K.restricted(sample), qp.p[sample], lower, upper), rank, GUESS_TOL, most_steps)
    iterations = guess.iterations
    beta = np.zeros(n)
    beta[sample] = guess.beta
    gradient = qp.gradient(beta)
    pull = gradient - optimal_bias(guess.beta, gradient[sample], lower, upper)
    beta = np.where(pull > 0, qp.upper, qp.lower)

    near = np.zeros(n, dtype=bool)
    for _ in range(ROUNDS):
        near[np.argpartition(np.abs(pull), band)[:band]] = True
        rows, held = np.flatnonzero(near), np.where(near, 0.0, beta)
        if len(rows) > 0.6 * n:
            break
        lower, upper = qp.lower[rows], qp.upper[rows]
        if lower.sum() < -held.sum() < upper.sum():
            part = BoxQP(qp.K.restricted(rows), qp.gradient(held)[rows], lower, upper, -held.sum())
            found = minimise(part, mehrotra_steps, tol, most_steps)
            iterations += found.iterations
            beta[rows] = found.beta
            gradient = qp.gradient(beta)
            least, most = bias_interval(beta, gradient, qp.lower, qp.upper)
            if least - most <= tol / 10 and found.violation <= tol:
                return Vertex(beta, least - most, iterations)
            now = gradient - optimal_bias(found.beta, gradient[rows], lower, upper)
            misplaced = ~near & np.where(now > 0, beta < qp.upper, beta > qp.lower)
            if np.count_nonzero(misplaced) <= band:
                near |= misplaced
                pull = now
                continue
        band = min(2 * band, n - 1)  # the held rows outweigh the rest
    whole = minimise(qp, mehrotra_steps, tol, most_steps)
    return whole._replace(iterations=iterations + whole.iterations)
