"""Whole kernel rows: which to keep, and the gradient's update from those that moved."""

import numpy as np

from svmbench.solvers.compiled import borrowed, compiled, inner
from svmbench.solvers.kernels import kernel_row
from svmbench.solvers.smo.source import Source, inner_products, take_points
from svmbench.solvers.smo.state import CLOCK, MISSING, MOVED, ROUNDS, SLOTS_USED, Block, Cache, Iterate

TILE_COLUMNS = 512
TILE_ROWS = 384  # with TILE_COLUMNS, float32 products that fit in L2
IDLE_ROUNDS = 3
SWEEP_COLUMNS = 4096  # of the gradient, which then stays in L1


@inner
def reserve_slots(iterate: Iterate, cache: Cache, block: Block) -> None:
    """Find room for the rows about to be computed.

    Free points move again and bounded ones seldom do, so only a bounded point loses its slot. Evicting
    the oldest instead would never hit once the free points outnumber the slots.
    """
    counts, used_before = block.counts, block.counts[SLOTS_USED]
    looked_at = 0
    for point in block.moved[: counts[MISSING]]:
        free = iterate.lower[point] < iterate.beta[point] < iterate.upper[point]
        has_room = counts[SLOTS_USED] < len(cache.owner)
        slot = -1
        # Untouched memory is slow the first time, so unless rows are precious an old slot comes first.
        if free and not (has_room and cache.keeps_bounded):
            while slot < 0 and looked_at < used_before:
                looked_at += 1
                counts[CLOCK] = (counts[CLOCK] + 1) % used_before
                owner = cache.owner[counts[CLOCK]]
                owner_free = iterate.lower[owner] < iterate.beta[owner] < iterate.upper[owner]
                if not owner_free and block.joined[owner] < counts[ROUNDS] - (IDLE_ROUNDS if has_room else 0):
                    slot, cache.slot_of[owner] = counts[CLOCK], -1
        if slot < 0 and has_room and (free or cache.keeps_bounded):
            slot = counts[SLOTS_USED]
            counts[SLOTS_USED] += 1
        if slot >= 0:
            cache.slot_of[point], cache.owner[slot] = slot, point


@compiled
def update_gradient(source: Source, iterate: Iterate, cache: Cache, block: Block, start: int, stop: int) -> None:
    """g −= K·change on the columns start..stop. Threads may take different columns."""
    source, iterate, cache, block = borrowed((source, iterate, cache, block))
    moved, change, n_missing, n_moved = block.moved, block.change, block.counts[MISSING], block.counts[MOVED]
    if n_missing:
        unkept, products = block.scratch[:TILE_COLUMNS], block.scratch[TILE_COLUMNS:]
        columns = np.empty(TILE_COLUMNS, np.int64)
        n_pieces = (n_missing + TILE_ROWS - 1) // TILE_ROWS
        for piece in range(n_pieces):
            first = n_missing * piece // n_pieces
            rows = moved[first : n_missing * (piece + 1) // n_pieces]
            left = take_points(source, rows)
            for a in range(start, stop, TILE_COLUMNS):
                b = min(a + TILE_COLUMNS, stop)
                for t in range(b - a):
                    columns[t] = a + t
                dots = products[: len(rows) * (b - a)].reshape((len(rows), b - a))
                inner_products(source, rows, left, columns[: b - a], source.points[a:b], dots)
                g, norms = iterate.gradient[a:b], source.norms[a:b]
                for r in range(len(rows)):
                    slot, amount = cache.slot_of[rows[r]], change[first + r]
                    values = cache.rows[slot][a:b] if slot >= 0 else unkept[: b - a]
                    kernel_row(source.formula, dots[r], source.norms[rows[r]], norms, values)
                    for t in range(len(g)):
                        g[t] -= amount * values[t]

    # Four cached rows at a time: fewer passes over g, and more loads in flight.
    last = n_moved - 1
    for a in range(start, stop, SWEEP_COLUMNS):
        b = min(a + SWEEP_COLUMNS, stop)
        g = iterate.gradient[a:b]
        for r in range(n_missing, n_moved, 4):
            k0, c0 = cache.rows[cache.slot_of[moved[r]]][a:b], change[r]
            k1, c1 = cache.rows[cache.slot_of[moved[min(r + 1, last)]]][a:b], change[r + 1]
            k2, c2 = cache.rows[cache.slot_of[moved[min(r + 2, last)]]][a:b], change[r + 2]
            k3, c3 = cache.rows[cache.slot_of[moved[min(r + 3, last)]]][a:b], change[r + 3]
            for t in range(len(g)):
                g[t] -= (c0 * k0[t] + c1 * k1[t]) + (c2 * k2[t] + c3 * k3[t])
