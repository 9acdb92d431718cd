"""The outer level: choose a block, solve it, and carry its change to the whole gradient."""

import numpy as np

from svmbench.solvers.compiled import borrowed, compiled, inner
from svmbench.solvers.smo.block import LANES, fill_block, solve_block
from svmbench.solvers.smo.rows import reserve_slots, update_gradient
from svmbench.solvers.smo.source import Source
from svmbench.solvers.smo.state import (
    MISSING,
    MOVED,
    REPEATED_WORK,
    ROOM,
    ROUNDS,
    SIZE,
    STEPS,
    WIDTH,
    Block,
    Cache,
    Iterate,
)

CONVERGED, FILL_DUE, UPDATE_DUE, PAUSED, STALLED = range(5)
REDUCTION = 0.12  # of the whole violation, which a block is solved to
NEARNESS = 0.3  # a point joins only if it is this share of the violation from the other side's worst
WORK_PER_CALL = 2e8  # kernel values touched before Python gets a turn, for Ctrl-C


@inner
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
        beta, g, lower, upper = (iterate.beta[a:b], iterate.gradient[a:b], iterate.lower[a:b], iterate.upper[a:b])
        for t in range(b - a):
            better = (beta[t] < upper[t]) & (g[t] > high[t])
            high[t], high_at[t] = (g[t] if better else high[t]), (a + t if better else high_at[t])
        for t in range(b - a):
            better = (beta[t] > lower[t]) & (g[t] < low[t])
            low[t], low_at[t] = (g[t] if better else low[t]), (a + t if better else low_at[t])
    highest, lowest = -np.inf, np.inf
    for t in range(per_side):
        highest, lowest = max(highest, high[t]), min(lowest, low[t])

    counts, members = block.counts, block.newest_first
    candidates = np.empty(2 * per_side + counts[SIZE], np.int64)
    n_candidates = 0
    edge = NEARNESS * (highest - lowest)
    for t in range(per_side):
        if high[t] > lowest + edge:
            candidates[n_candidates] = high_at[t]
            n_candidates += 1
        if low[t] < highest - edge:
            candidates[n_candidates] = low_at[t]
            n_candidates += 1
    for point in members[: counts[SIZE]]:
        if iterate.lower[point] < iterate.beta[point] < iterate.upper[point]:
            candidates[n_candidates] = point
            n_candidates += 1
    counts[ROUNDS] += 1
    size, room = 0, min(max(counts[ROOM], 512, n // 6), len(members))
    for point in candidates[:n_candidates]:
        if block.joined[point] != counts[ROUNDS] and size < room:
            block.joined[point], members[size] = counts[ROUNDS], point
            size += 1
    counts[SIZE], counts[WIDTH] = size, (size + LANES - 1) // LANES * LANES

    # In increasing order, so that fetching a block's row walks through the cached row once.
    taken, this_round = 0, counts[ROUNDS]
    for point in range(n):
        if block.joined[point] == this_round:
            block.members[taken] = point
            taken += 1
    for t in range(size, counts[WIDTH]):
        block.members[t] = members[0]
    return highest, lowest


@compiled
def run_rounds(
    source: Source,
    iterate: Iterate,
    cache: Cache,
    block: Block,
    last: tuple[int, float, float],
    per_side: int,
    tol: float,
    step_limit: int,
    largest_job: float,
) -> tuple[int, float, float]:
    """Run rounds, from where the `last` call ended. A job over `largest_job` is left to the caller's threads.

    Returns the outcome, the largest gradient that may rise and the smallest that may fall.
    """
    source, iterate, cache, block = borrowed((source, iterate, cache, block))
    n, counts, zero = len(iterate.beta), block.counts, np.int64(0)
    outcome, highest, lowest = last
    work = 0.0
    while True:
        if outcome != FILL_DUE:
            highest, lowest = choose_block(iterate, block, per_side)
            if highest - lowest <= tol:
                return CONVERGED, highest, lowest
            if counts[STEPS] >= step_limit or work > WORK_PER_CALL:
                return PAUSED, highest, lowest
            if counts[WIDTH] * min(counts[WIDTH], 2 * per_side) * source.cost > largest_job:
                return FILL_DUE, highest, lowest
            fill_block(source, cache, block, zero, counts[WIDTH])
        outcome = PAUSED

        beta = np.empty(counts[WIDTH])
        target = max(REDUCTION * (highest - lowest), 0.8 * tol)
        most_steps = min(step_limit - counts[STEPS], 100 * len(beta))
        steps = solve_block(iterate, cache, block, (highest + lowest) / 2, target, most_steps, beta)
        counts[STEPS] += steps
        # Free points that are carried along pay only when they are stepped on again and again.
        counts[ROOM] = max(steps, counts[ROOM] // 2)

        n_moved = 0
        for cached in (False, True):
            counts[MISSING] = n_moved
            for t in range(counts[SIZE]):
                point = block.members[t]
                if beta[t] != iterate.beta[point] and (cache.slot_of[point] >= 0) == cached:
                    if iterate.beta[point] != 0:
                        counts[REPEATED_WORK] += n if cached else n * source.cost
                    block.moved[n_moved], block.change[n_moved] = point, beta[t] - iterate.beta[point]
                    iterate.beta[point] = beta[t]
                    n_moved += 1
        counts[MOVED] = n_moved
        if n_moved == 0:
            return STALLED, highest, lowest
        for t in range(n_moved, n_moved + 3):  # the update takes rows in fours
            block.change[t] = 0
        reserve_slots(iterate, cache, block)

        update = n * (n_moved + counts[MISSING] * source.cost)
        if update > largest_job:
            return UPDATE_DUE, highest, lowest
        update_gradient(source, iterate, cache, block, zero, n)
        work += update + 4 * steps * len(beta)
