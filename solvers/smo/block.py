"""The inner level: SMO on a block of points that stays in the CPU's cache.

The step and the choice of the pair are those of Fan, Chen and Lin (JMLR 6, 2005), with β = yα.
"""

import numpy as np

from svmbench.solvers.compiled import INDEX_MASK, compiled, rank_key
from svmbench.solvers.kernels import Array, kernel_row
from svmbench.solvers.smo.source import DENSE, Source, inner_products, take_points
from svmbench.solvers.smo.state import Cache, Iterate

LANES = 64  # blocks are padded to a multiple of this, so that no loop has a scalar tail
EXCLUDED = 1e30  # added to a gradient to keep its point out of a choice
CHEAP_FEATURES = 24  # up to here, computing a kernel value beats fetching it from a cached row


@compiled
def fill_block(
    source: Source, cache: Cache, members: Array, K: Array, diagonal: Array, filled: Array
) -> None:
    """Compute the rows of the block's matrix that are not better fetched from the cache on demand."""
    size = len(members)
    cheap = source.layout == DENSE and source.points.shape[1] <= CHEAP_FEATURES
    norms = np.empty(size, K.dtype)
    positions, rows = np.empty(size, np.int64), np.empty(size, np.int64)
    count = 0
    for t in range(size):
        point = members[t]
        norms[t] = source.norms[point]
        filled[t] = cheap or cache.slot_of[point] < 0
        if filled[t]:
            positions[count], rows[count] = t, point
            count += 1
        else:
            diagonal[t] = cache.rows[cache.slot_of[point], point]
    if count:
        dots = np.empty((count, size), K.dtype)
        left, right = take_points(source, rows[:count]), take_points(source, members)
        inner_products(source, rows[:count], left, members, right, dots)
        for r in range(count):
            t = positions[r]
            kernel_row(source.formula, dots[r], norms[t], norms, K[t])
            diagonal[t] = K[t, t]


@compiled
def solve_block(
    iterate: Iterate,
    cache: Cache,
    members: Array,
    size: int,
    K: Array,
    diagonal: Array,
    filled: Array,
    bias: float,
    target: float,
    most_steps: int,
    beta: Array,
) -> int:
    """Step until the block's violation is under `target`. Writes the new multipliers to `beta`."""
    real = K.dtype.type
    width = len(members)
    g, no_rise, no_fall = np.empty(width, K.dtype), np.empty(width, K.dtype), np.empty(width, K.dtype)
    lower, upper = np.empty(width), np.empty(width)
    flattest = 0.0
    best = rank_key(real(-EXCLUDED), 0)
    for t in range(width):
        point = members[t]
        beta[t], lower[t], upper[t] = iterate.beta[point], iterate.lower[point], iterate.upper[point]
        g[t] = iterate.gradient[point] - bias  # near zero, where floats are dense
        no_rise[t] = 0 if t < size and beta[t] < upper[t] else EXCLUDED
        no_fall[t] = 0 if t < size and beta[t] > lower[t] else EXCLUDED
        flattest = max(flattest, abs(diagonal[t]))
        best = max(best, rank_key(g[t] - no_rise[t], t))
    least_curvature = real(1e-12 * flattest if flattest > 0 else 1e-12)
    gain_scale = real(1 / target)

    for steps in range(most_steps):
        # i has the largest gradient among the points that may rise.
        i = best & INDEX_MASK
        if not filled[i]:
            for t in range(width):
                K[i, t] = cache.rows[cache.slot_of[members[i]], np.uint64(members[t])]
            filled[i] = True
        # j, among those that may fall, gains most when it moves against i.
        g_i, K_ii = g[i] - no_rise[i], diagonal[i]
        best = steepest = rank_key(real(0), 0)
        for t in range(width):
            slope = max(g_i - (g[t] + no_fall[t]), real(0)) * gain_scale
            curvature = max((K_ii - K[i, t]) + (diagonal[t] - K[i, t]), least_curvature)
            best = max(best, rank_key(slope * slope / curvature, t))
            steepest = max(steepest, rank_key(slope, 0))
        j = best & INDEX_MASK
        if steepest < rank_key(real(1), 0) or not g_i > g[j] + no_fall[j]:
            return steps
        if not filled[j]:
            for t in range(width):
                K[j, t] = cache.rows[cache.slot_of[members[j]], np.uint64(members[t])]
            filled[j] = True

        curvature = max((K[i, i] - K[i, j]) + (K[j, j] - K[j, i]), least_curvature)
        room_i, room_j = upper[i] - beta[i], beta[j] - lower[j]
        step = min((g_i - g[j]) / curvature, room_i, room_j)
        # Rounding must not leave a multiplier a hair from its bound, as a false support vector.
        beta[i] = upper[i] if step >= room_i * (1 - 1e-12) else beta[i] + step
        beta[j] = lower[j] if step >= room_j * (1 - 1e-12) else beta[j] - step
        no_rise[i], no_fall[i] = (0 if beta[i] < upper[i] else EXCLUDED), 0
        no_fall[j], no_rise[j] = (0 if beta[j] > lower[j] else EXCLUDED), 0

        length = real(step)
        best = rank_key(real(-EXCLUDED), 0)
        for t in range(width):
            g[t] -= length * (K[i, t] - K[j, t])
            best = max(best, rank_key(g[t] - no_rise[t], t))
    return most_steps
