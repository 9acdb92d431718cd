"""Newton's steps on a block's free points. At a large C, SMO zigzags for thousands of steps among a few."""

import numpy as np

from svmbench.solvers.compiled import inner
from svmbench.solvers.kernels import Array

PAD = 32  # rows are a multiple of this long, so that no loop has a scalar tail
DAMPING = 8  # units in the last place of K, whose rounding makes it slightly indefinite


@inner
def newton_steps(K: Array, gradient: Array, free: Array, beta: Array, lower: Array, upper: Array) -> bool:
    """Improve the `free` entries of `beta`, and update `gradient`. False if K is indefinite among them.

    M is the inverse of their kernel matrix. Each constraint cᵀd = 0 on the direction is taken out of it by
    M −= Mc(Mc)ᵀ / cᵀMc: first Σd = 0, and then each point that reaches a bound.
    """
    n = len(free)
    padded = (n + PAD - 1) // PAD * PAD
    M, vectors, change = np.empty((n, padded)), np.empty((4, padded)), np.empty(len(gradient))
    column, g, d, moved = vectors[0], vectors[1], vectors[2], vectors[3]
    largest = 0.0
    for a in range(n):
        for b in range(padded):
            M[a, b] = 0
        for b in range(a + 1):
            M[a, b] = M[b, a] = K[free[a], np.uint64(free[b])]
        g[a], moved[a], largest = gradient[free[a]], beta[free[a]], max(largest, M[a, a])
    damping = max(DAMPING * np.finfo(K.dtype).eps, 1e-10) * largest
    for k in range(n):  # Gauss-Jordan, in place
        pivot, M[k, k] = M[k, k] + damping, 1
        if not pivot > damping / 4:
            return False
        for b in range(padded):
            column[b] = M[k, b] * (1 / pivot)
        for a in range(n):
            factor, M[a, k] = M[a, k], 0
            for b in range(padded):
                M[a, b] -= factor * column[b]
        for b in range(padded):
            M[k, b] = column[b]

    for b in range(padded):
        column[b] = 0
    for a in range(n):
        for b in range(padded):
            column[b] += M[a, b]
    weight = 0.0
    for a in range(n):
        weight += column[a]
    for n_free in range(n, 1, -1):
        for b in range(padded):
            d[b] = 0
        for a in range(n):
            factor, pull = column[a] / weight, g[a]
            for b in range(padded):
                M[a, b] -= factor * column[b]
                d[b] += pull * M[a, b]
        drift = 0.0
        for a in range(n):
            drift += d[a] if lower[free[a]] < moved[a] < upper[free[a]] else 0
        length, blocker = 1.0, -1
        for a in range(n):
            low, high = lower[free[a]], upper[free[a]]
            d[a] = d[a] - drift / n_free if low < moved[a] < high else 0
            room = ((high if d[a] > 0 else low) - moved[a]) / d[a]
            if d[a] != 0 and room < length:
                length, blocker = room, a
        for a in range(n):
            moved[a], g[a] = moved[a] + length * d[a], (1 - length) * g[a] + length * damping * d[a]
        if blocker < 0:
            break
        moved[blocker] = upper[free[blocker]] if d[blocker] > 0 else lower[free[blocker]]
        for b in range(padded):
            column[b] = M[blocker, b]
        weight = column[blocker]

    for t in range(len(change)):
        change[t] = 0
    imbalance = size = gain = 0.0
    for a in range(n):
        point = free[a]
        moved[a] = min(max(moved[a], lower[point]), upper[point])
        d[a] = amount = moved[a] - beta[point]
        imbalance, size = imbalance + amount, size + abs(moved[a])
        for t in range(len(change)):
            change[t] += amount * K[point, t]
    for a in range(n):
        gain += d[a] * (gradient[free[a]] - change[free[a]] / 2)
    if gain > 0 and abs(imbalance) <= 1e-13 * size:  # or else rounding has spoilt it
        for a in range(n):
            beta[free[a]] = moved[a]
        for t in range(len(change)):
            gradient[t] -= change[t]
    return True
