"""The inner level: SMO on a block of points that stays in the CPU's cache.

The step and the choice of the pair are those of Fan, Chen and Lin (JMLR 6, 2005), with β = yα.
"""

import numpy as np

from svmbench.solvers.compiled import INDEX_MASK, borrowed, compiled, inner, rank_key
from svmbench.solvers.kernels import Array, kernel_row
from svmbench.solvers.smo.newton import newton_steps
from svmbench.solvers.smo.source import DENSE, Source, inner_products, take_points
from svmbench.solvers.smo.state import SIZE, WIDTH, Block, Cache, Iterate

LANES = 64  # blocks are padded to a multiple of this, so that no loop has a scalar tail
EXCLUDED = 1e30  # added to a gradient to keep its point out of a choice
PIECE_ROWS = 192
LOOK_EVERY = 64  # steps, between looks at whether Newton's would pay
CHEAP, DEAR = 6, 24  # source.cost; a cheap value is computed faster than it is fetched from a cached row


@compiled
def fill_block(source: Source, cache: Cache, block: Block, start: int, stop: int) -> None:
    """Fill those of the block's rows start..stop that are not better fetched from the cache on demand."""
    source, cache, block = borrowed((source, cache, block))
    size, width, members = block.counts[SIZE], block.counts[WIDTH], block.members
    K = block.kernel[: width * width].reshape((width, width))
    # In a sweep most rows are cached, and fetching the few that a block needs beats computing them all.
    cheap = source.layout == DENSE and source.cost <= CHEAP and not cache.keeps_bounded
    # Where values are dear, those against a cached point come from its row, since K is symmetric.
    dear = source.cost > DEAR
    row_places, rows = np.empty(width, np.int64), np.empty(width, np.int64)
    column_places, columns = np.empty(width, np.int64), np.empty(width, np.int64)
    norms, values, room = block.scratch[:width], block.scratch[width : 2 * width], block.scratch[2 * width :]
    n_rows = n_columns = 0
    for t in range(width):
        point = members[t]
        slot = cache.slot_of[point]
        if slot < 0 or not dear:
            column_places[n_columns], columns[n_columns], norms[n_columns] = t, point, source.norms[point]
            n_columns += 1
        if start <= t < stop:
            block.filled[t] = t < size and (cheap or slot < 0)
            block.diagonal[t] = cache.rows[slot, point] if slot >= 0 else 0
            if block.filled[t]:
                row_places[n_rows], rows[n_rows] = t, point
                n_rows += 1
    if not n_rows:
        return

    right = take_points(source, columns[:n_columns])
    for first in range(0, n_rows, PIECE_ROWS):
        piece = rows[first : min(first + PIECE_ROWS, n_rows)]
        products = room[: len(piece) * n_columns].reshape((len(piece), n_columns))
        inner_products(source, piece, take_points(source, piece), columns[:n_columns], right, products)
        for r in range(len(piece)):
            t = row_places[first + r]
            kernel_row(source.formula, products[r], source.norms[piece[r]], norms, values[:n_columns] if dear else K[t])
            for c in range(n_columns if dear else 0):
                K[t, column_places[c]] = values[c]
            block.diagonal[t] = K[t, t]
    for t in range(width if dear else 0):
        slot = cache.slot_of[members[t]]
        for r in range(n_rows if slot >= 0 else 0):
            K[row_places[r], t] = cache.rows[slot, rows[r]]


@inner
def solve_block(
    iterate: Iterate, cache: Cache, block: Block, bias: float, target: float, most_steps: int, beta: Array
) -> int:
    """Step until the block's violation is under `target`. Writes the new multipliers to `beta`."""
    size, width = block.counts[SIZE], block.counts[WIDTH]
    rows, members, diagonal, filled = cache.rows, block.members, block.diagonal, block.filled
    K = block.kernel[: width * width].reshape((width, width))
    real = K.dtype.type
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

    free, last_newton = np.empty(width, np.int64), 0
    for steps in range(most_steps):
        if steps % LOOK_EVERY == 0 and steps > last_newton:
            n_free = 0
            for t in range(size):
                free[n_free] = t
                n_free += filled[t] & (no_rise[t] + no_fall[t] == 0)
            # Newton's steps come once SMO has spent about what they cost, so at worst they double the time.
            if n_free > 2 and 5 * (steps - last_newton) * (width + 64) > n_free**2 * (n_free + 40):
                convex = newton_steps(K, g, free[:n_free], beta, lower, upper)
                last_newton, best = (steps if convex else most_steps), rank_key(real(-EXCLUDED), 0)
                for t in range(size):
                    no_rise[t] = 0 if beta[t] < upper[t] else EXCLUDED
                    no_fall[t] = 0 if beta[t] > lower[t] else EXCLUDED
                    best = max(best, rank_key(g[t] - no_rise[t], t))
        # i has the largest gradient among the points that may rise.
        i = best & INDEX_MASK
        if not filled[i]:
            slot = cache.slot_of[members[i]]
            for t in range(width):
                K[i, t] = rows[slot, np.uint64(members[t])]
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
            slot = cache.slot_of[members[j]]
            for t in range(width):
                K[j, t] = rows[slot, np.uint64(members[t])]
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
