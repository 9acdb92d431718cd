"""One problem at one precision: its working memory, and the loop that drives the compiled rounds."""

import math
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from svmbench.solvers.expansion import Basis
from svmbench.solvers.kernels import Array
from svmbench.solvers.problem import DualProblem
from svmbench.solvers.smo.block import DEAR, LANES, PIECE_ROWS, fill_block
from svmbench.solvers.smo.rounds import FILL_DUE, PAUSED, UPDATE_DUE, run_rounds
from svmbench.solvers.smo.rows import TILE_COLUMNS, TILE_ROWS, update_gradient
from svmbench.solvers.smo.source import make_source
from svmbench.solvers.smo.state import (
    MISSING,
    MOVED,
    N_COUNTS,
    REPEATED_WORK,
    SLOTS_USED,
    STEPS,
    WIDTH,
    Block,
    Cache,
    Iterate,
)
from svmbench.solvers.threads import spans, stop_if_abandoned, thread_map

WHOLE_UP_TO = 192  # points; such a problem is one block
BLOCK_ROOM = (1024, 3072)  # the least and the most; `rank_key` has room for 4,096
NEW_PER_SIDE = (32, 512)
# Jobs, in reads of a cached kernel value: the least worth threads, and the most between looks for Ctrl-C.
THREADED_JOB, LONGEST_JOB = 5e6, 1e9
SHRINK_AFTER = 4  # times its price
SHRUNK_REDUCTION = 0.01


class Descent:
    def __init__(self, problem: DualProblem, dtype: Any, rows_are_reused: bool, memory: Array | None = None) -> None:
        n = len(problem.y)
        self.problem, self.dtype = problem, dtype
        self.source = make_source(problem, dtype)
        if memory is None:
            # Past some size, touching new memory takes longer than computing cheap rows again.
            megabytes = problem.cache_size if rows_are_reused else min(problem.cache_size, 25 * self.source.cost**2)
            memory = problem.samples.memory(min(n * n, int(megabytes * 2**20 / dtype().itemsize)), dtype)
        self._memory, n_slots = memory, min(n, len(memory) // n)
        # The linear kernel updates its gradient through w, which beats rows that cannot be kept.
        self._through_weights = problem.kernel.name == "linear" and n_slots < n
        if self._through_weights:
            n_slots, self._X = 0, problem.X
        self._cache = Cache(
            rows=memory[: n_slots * n].reshape(n_slots, n),
            slot_of=np.full(n, -1),
            owner=np.empty(n_slots, np.int64),
            keeps_bounded=rows_are_reused or self.source.cost > DEAR,
        )
        self._keeps_every_row = n_slots == n and rows_are_reused
        affordable = math.isqrt(int(problem.cache_size * 2**20) // 16)
        capacity = min(n, max(BLOCK_ROOM[0], min(n // 6, affordable, BLOCK_ROOM[1])))
        capacity = math.ceil(capacity / LANES) * LANES
        self._per_side = (
            n if n <= WHOLE_UP_TO else min(max(n // 128 * 8, NEW_PER_SIDE[0]), NEW_PER_SIDE[1], capacity // 4)
        )
        self._block = Block(
            newest_first=np.empty(capacity, np.int64),
            members=np.empty(capacity, np.int64),
            joined=np.zeros(n, np.int64),
            kernel=np.empty(capacity**2, dtype),
            diagonal=np.empty(capacity, dtype),
            filled=np.empty(capacity, np.bool_),
            moved=np.empty(capacity, np.int64),
            change=np.empty(capacity + 3),
            scratch=np.empty(max((PIECE_ROWS + 2) * capacity, (min(n, TILE_ROWS) + 1) * TILE_COLUMNS), dtype),
            counts=np.zeros(N_COUNTS, np.int64),
        )
        self._scratches = [
            self._block.scratch,
            *(np.empty_like(self._block.scratch) for _ in range(problem.threads - 1)),
        ]

    def run(self, iterate: Iterate, tol: float, most_steps: int) -> tuple[int, int]:
        """Improve `iterate` in place. Returns why it stopped, and the steps taken."""
        block, counts, n = self._block, self._block.counts, len(iterate.beta)
        counts[STEPS] = counts[REPEATED_WORK] = 0
        largest_job = 0.0 if self._through_weights else THREADED_JOB if self.problem.threads > 1 else LONGEST_JOB
        last, next_look = (PAUSED, 0.0, 0.0), 1e8
        while True:
            last = run_rounds(
                self.source, iterate, self._cache, block, last, self._per_side, tol, most_steps, largest_job
            )
            outcome, highest, lowest = last
            stop_if_abandoned()
            if outcome == FILL_DUE:
                self._in_threads(partial(fill_block, self.source, self._cache), block, counts[WIDTH])
                continue
            if outcome == UPDATE_DUE:
                self._update(iterate, block)
            elif outcome != PAUSED or counts[STEPS] >= most_steps:
                return outcome, int(counts[STEPS])
            if counts[REPEATED_WORK] > next_look and n > 2 * len(block.members) and not self._through_weights:
                active = self._worth_shrinking_to(iterate, highest, lowest)
                if active is not None:
                    goal = max(SHRUNK_REDUCTION * (highest - lowest), tol)
                    counts[STEPS] += self._run_on(active, iterate, goal, int(most_steps - counts[STEPS]))
                next_look = counts[REPEATED_WORK] + 1000 * n

    def sharpen(self, iterate: Iterate, points: Array, change: Array) -> bool:
        """Make these points' rows exact to the last bit, and take their errors out of the gradient.

        `change` is how far they moved on the old rows. It works only while no row has ever been dropped.
        """
        if not self._keeps_every_row:
            return False
        problem, slots = self.problem, self._cache.slot_of[points]
        X = problem.X
        exact = Basis(problem.kernel, X).values(X[points], problem.threads)
        iterate.gradient[:] -= change @ (exact - self._cache.rows[slots])
        self._cache.rows[slots] = exact
        return True

    def _worth_shrinking_to(self, iterate: Iterate, highest: float, lowest: float) -> Array | None:
        """The points that may still move, once the work spent on all of them would have paid for the change."""
        beta, gradient, lower, upper = iterate
        middle, band = (highest + lowest) / 2, (highest - lowest) / 4
        may_rise, may_fall = beta < upper, beta > lower
        active = np.flatnonzero((may_rise & (gradient > middle - band)) | (may_fall & (gradient < middle + band)))
        n, n_free = len(beta), np.count_nonzero(may_rise & may_fall)
        price = n_free * (n + len(active)) * self.source.cost
        return active if 2 <= len(active) < n / 2 and self._block.counts[REPEATED_WORK] > SHRINK_AFTER * price else None

    def _run_on(self, active: Array, iterate: Iterate, tol: float, most_steps: int) -> int:
        """Shrinking: solve for these points alone, in this cache's memory, then bring the rest up to date."""
        whole = self.problem
        part = replace(whole, rows=whole.rows[active], y=whole.y[active], C=whole.C[active])
        shrunk = Iterate(*(values[active] for values in iterate))
        self._cache.slot_of[:], self._block.counts[SLOTS_USED] = -1, 0
        self._keeps_every_row = False
        _, steps = Descent(part, self.dtype, False, self._memory).run(shrunk, tol, most_steps)
        change = shrunk.beta - iterate.beta[active]
        iterate.beta[active] = shrunk.beta
        moved = np.flatnonzero(change)
        for span in spans(len(moved), len(self._block.moved)):
            counts = np.zeros_like(self._block.counts)
            counts[MOVED] = counts[MISSING] = span.stop - span.start
            self._update(
                iterate, self._block._replace(moved=active[moved[span]], change=change[moved[span]], counts=counts)
            )
            stop_if_abandoned()
        return steps

    def _update(self, iterate: Iterate, block: Block) -> None:
        if self._through_weights:
            count = block.counts[MOVED]
            iterate.gradient[:] -= self._X @ (self._X[block.moved[:count]].T @ block.change[:count])
            return
        self._in_threads(partial(update_gradient, self.source, iterate, self._cache), block, len(iterate.beta))

    def _in_threads(self, work: Callable[[Block, int, int], None], block: Block, length: int) -> None:
        threads = self.problem.threads
        pieces = spans(int(length), math.ceil(length / threads / LANES) * LANES)
        jobs = [(block._replace(scratch=own), s.start, s.stop) for own, s in zip(self._scratches, pieces, strict=False)]
        thread_map(lambda job: work(*job), jobs, threads)
