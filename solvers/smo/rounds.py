"""The outer level: choose a block, solve it, and carry its change to the whole gradient."""

import numpy as np

from svmbench.solvers.compiled import compiled
from svmbench.solvers.smo.block import LANES, fill_block, solve_block
from svmbench.solvers.smo.rows import reserve_slots, update_gradient
from svmbench.solvers.smo.source import Source
from svmbench.solvers.smo.state import MISSING, MOVED, ROUNDS, SIZE, STEPS, Block, Cache, Iterate

CONVERGED, UPDATE_DUE, PAUSED, STALLED = range(4)
WORK_PER_CALL = 2e8  # kernel values touched before Python gets a turn, for Ctrl-C


@compiled
def choose_block(iterate: Iterate, block: Block, per_side: int) -> tuple[float, float]:
    """Take the worst violators from each side, and the last block's free points.

    Returns the largest gradient that may rise and the smallest that may fall. Each of `per_side`
    interleaved buckets gives its worst point: that vectorises, where an exact top-k does not.
    """
    n = len(iterate.beta)
    high, low = np.empty(per_side), np.empty(per_side)
    high_at, low_at = np.empty(per_side, np.int64), np.empty(per_side, np.int64)
    for t in range(per_side):
        high[t], low[t], high_at[t], low_at[t] = -np.inf, np.inf, 0, 0
    for a in range(0, n, per_side):
        b = min(a + per_side, n)
        beta, g, lower, upper = (
            iterate.beta[a:b],
            iterate.gradient[a:b],
            iterate.lower[a:b],
            iterate.upper[a:b],
        )
        for t in range(b - a):
            better = (beta[t] < upper[t]) & (g[t] > high[t])
            high[t], high_at[t] = (g[t] if better else high[t]), (a + t if better else high_at[t])
        for t in range(b - a):
            better = (beta[t] > lower[t]) & (g[t] < low[t])
            low[t], low_at[t] = (g[t] if better else low[t]), (a + t if better else low_at[t])
    highest, lowest = -np.inf, np.inf
    for t in range(per_side):
        highest, lowest = max(highest, high[t]), min(lowest, low[t])

    counts, members = block.counts, block.members
    candidates = np.empty(2 * per_side + counts[SIZE], np.int64)
    n_candidates = 0
    for t in range(per_side):
        if high[t] > -np.inf:
            candidates[n_candidates] = high_at[t]
            n_candidates += 1
        if low[t] < np.inf:
            candidates[n_candidates] = low_at[t]
            n_candidates += 1
    for point in members[: counts[SIZE]]:
        if iterate.lower[point] < iterate.beta[point] < iterate.upper[point]:
            candidates[n_candidates] = point
            n_candidates += 1
    counts[ROUNDS] += 1
    size = 0
    for point in candidates[:n_candidates]:
        if block.joined[point] != counts[ROUNDS] and size < len(members):
            block.joined[point], members[size] = counts[ROUNDS], point
            size += 1
    counts[SIZE] = size
    return highest, lowest


@compiled
def run_rounds(
    source: Source,
    iterate: Iterate,
    cache: Cache,
    block: Block,
    per_side: int,
    tol: float,
    step_limit: int,
    largest_update: float,
    reduction: float,
) -> tuple[int, float, float]:
    """Run rounds until convergence or a pause. An update over `largest_update` is left to the caller."""
    n, counts = len(iterate.beta), block.counts
    work = 0.0
    while True:
        highest, lowest = choose_block(iterate, block, per_side)
        if highest - lowest <= tol:
            return CONVERGED, highest, lowest
        if counts[STEPS] >= step_limit or work > WORK_PER_CALL:
            return PAUSED, highest, lowest

        size = counts[SIZE]
        width = (size + LANES - 1) // LANES * LANES
        members = block.members[:width]
        for t in range(size, width):
            members[t] = members[0]
        K = block.kernel[: width * width].reshape((width, width))
        diagonal, filled, beta = np.empty(width, K.dtype), np.empty(width, np.bool_), np.empty(width)
        fill_block(source, cache, members, K, diagonal, filled)
        target = max(reduction * (highest - lowest), 0.8 * tol)
        most_steps = min(step_limit - counts[STEPS], 200 * width)
        bias = (highest + lowest) / 2
        steps = solve_block(
            iterate, cache, members, size, K, diagonal, filled, bias, target, most_steps, beta
        )
        counts[STEPS] += steps

        n_moved = 0
        for cached in (False, True):
            counts[MISSING] = n_moved
            for t in range(size):
                point = members[t]
                if beta[t] != iterate.beta[point] and (cache.slot_of[point] >= 0) == cached:
                    block.moved[n_moved], block.change[n_moved] = point, beta[t] - iterate.beta[point]
                    iterate.beta[point] = beta[t]
                    n_moved += 1
        counts[MOVED] = n_moved
        if n_moved == 0:
            return STALLED, highest, lowest
        for t in range(n_moved, n_moved + 3):
            block.change[t] = 0
        reserve_slots(iterate, cache, block)

        update = n * (n_moved + counts[MISSING] * (2 + source.points.shape[1] / 16))
        if update > largest_update:
            return UPDATE_DUE, highest, lowest
        update_gradient(source, iterate, cache, block, np.int64(0), n)
        work += update + 4 * steps * width
