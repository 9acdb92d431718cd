"""Newton's steps on a block's free points. At a large C, SMO zigzags for thousands of steps among a few."""

import numpy as np

from svmbench.solvers.compiled import inner
from svmbench.solvers.kernels import Array

PAD = 32  # rows are a multiple of this long, so that no loop has a scalar tail
DAMPING = 8  # units in the last place of K, whose rounding makes it slightly indefinite


@inner
def newton_steps(K: Array, gradient: Array, free: Array, beta: Array, lower: Array, upper: Array) -> bool:
    """Improve the `free` entries of `beta`, and update `gradient`. False if K is indefinite among them."""
    n = len(free)
    M, part, change = np.zeros((n, (n + PAD - 1) // PAD * PAD)), np.empty((4, n)), np.zeros(len(gradient))
    g, moved, low, high = part[0], part[1], part[2], part[3]
    largest = 0.0
    for a in range(n):
        point = free[a]
        for b in range(a + 1):
            M[a, b] = M[b, a] = K[point, np.uint64(free[b])]
        g[a], moved[a], low[a], high[a] = gradient[point], beta[point], lower[point], upper[point]
        largest = max(largest, M[a, a])
    damping = max(DAMPING * np.finfo(K.dtype).eps, 1e-10) * largest
    if not _invert(M, damping):
        return False
    _walk(M, damping, g, moved, low, high)

    imbalance = size = gain = 0.0
    for a in range(n):
        point, amount = free[a], moved[a] - beta[free[a]]
        imbalance, size = imbalance + amount, size + abs(moved[a])
        for t in range(len(change)):
            change[t] += amount * K[point, t]
    for a in range(n):
        gain += (moved[a] - beta[free[a]]) * (gradient[free[a]] - change[free[a]] / 2)
    if gain > 0 and abs(imbalance) <= 1e-13 * size:  # or else rounding has spoilt the steps
        for a in range(n):
            beta[free[a]] = moved[a]
        for t in range(len(change)):
            gradient[t] -= change[t]
    return True


@inner
def _invert(M: Array, damping: float) -> bool:
    """M becomes the inverse of M + damping·I, by Gauss-Jordan, if that is positive definite."""
    n, padded = M.shape
    row = np.empty(padded)
    for k in range(n):
        pivot, M[k, k] = M[k, k] + damping, 1
        if not pivot > damping / 4:
            return False
        for b in range(padded):
            row[b], M[k, b] = M[k, b] * (1 / pivot), 0
        M[k, k] = -1  # so that the loop below writes `row` there
        for a in range(n):
            factor, M[a, k] = M[a, k], 0
            for b in range(padded):
                M[a, b] -= factor * row[b]
    return True


@inner
def _walk(M: Array, damping: float, g: Array, beta: Array, lower: Array, upper: Array) -> None:
    """Follow d = Mg to the optimum, and hold each point that reaches a bound on the way.

    A constraint cᵀd = 0 is taken out of M by M −= Mc(Mc)ᵀ / cᵀMc: first Σd = 0, and then each held point.
    """
    n, padded = M.shape
    Mc, d, cMc = np.zeros(padded), np.zeros(padded), 0.0
    for a in range(n):
        for b in range(padded):
            Mc[b] += M[a, b]
    for a in range(n):
        cMc += Mc[a]
    for n_free in range(n, 1, -1):
        for a in range(n):
            factor, pull = Mc[a] / cMc, g[a]
            for b in range(padded):
                M[a, b] -= factor * Mc[b]
                d[b] += pull * M[a, b]
        drift = 0.0
        for a in range(n):
            drift += d[a] if lower[a] < beta[a] < upper[a] else 0
        length, blocker, bound = 1.0, -1, 0.0
        for a in range(n):
            d[a] = d[a] - drift / n_free if lower[a] < beta[a] < upper[a] else 0
            ahead = upper[a] if d[a] > 0 else lower[a]
            if abs(ahead - beta[a]) < length * abs(d[a]):
                length, blocker, bound = (ahead - beta[a]) / d[a], a, ahead
        for a in range(n):
            beta[a] = bound if a == blocker else min(max(beta[a] + length * d[a], lower[a]), upper[a])
            g[a] += length * (damping * d[a] - g[a])
        if blocker < 0:
            return
        for b in range(padded):
            Mc[b], d[b] = M[blocker, b], 0
        cMc = Mc[blocker]
