"""One problem at one precision: its working memory, and the loop that drives the compiled rounds."""

import math
import os
from typing import Any

import numpy as np

from svmbench.solvers.kernels import Array
from svmbench.solvers.problem import DualProblem
from svmbench.solvers.smo.block import LANES
from svmbench.solvers.smo.rounds import PAUSED, UPDATE_DUE, run_rounds
from svmbench.solvers.smo.rows import TILE_COLUMNS, update_gradient
from svmbench.solvers.smo.source import make_source
from svmbench.solvers.smo.state import MOVED, STEPS, Block, Cache, Iterate
from svmbench.solvers.threads import spans, stop_if_abandoned, thread_map

T = dict(block=1024, div=16, lo=32, hi=128, thr=1e6, red=0.1, kb=32)


class Descent:
    def __init__(self, problem: DualProblem, dtype: Any, rows_are_reused: bool) -> None:
        n = len(problem.y)
        self.problem, self.dtype = problem, dtype
        self.source = make_source(problem, dtype)
        n_slots = min(n, int(problem.cache_size * 2**20 / (n * dtype().itemsize)))
        # The linear kernel updates its gradient through w, which beats rows that cannot be kept.
        self._through_weights = problem.kernel.name == "linear" and n_slots < n
        if self._through_weights:
            n_slots, self._X = 0, problem.X
        self._cache = Cache(
            rows=np.empty((n_slots, n), dtype),
            slot_of=np.full(n, -1),
            owner=np.empty(n_slots, np.int64),
            keeps_bounded=rows_are_reused or problem.samples.X.shape[1] > T["kb"],
        )
        capacity = min(T["block"], math.ceil(n / LANES) * LANES)
        self._per_side = n if n <= 192 else min(max(n // T["div"] // 8 * 8, T["lo"]), T["hi"])
        self._block = Block(
            members=np.empty(capacity, np.int64),
            joined=np.zeros(n, np.int64),
            kernel=np.empty(capacity**2, dtype),
            moved=np.empty(capacity, np.int64),
            change=np.empty(capacity + 3),
            counts=np.zeros(7, np.int64),
        )

    def run(self, iterate: Iterate, tol: float, most_steps: int) -> tuple[int, int]:
        """Improve `iterate` in place. Returns why it stopped, and the steps taken."""
        counts = self._block.counts
        counts[STEPS] = 0
        largest_update = 0.0 if self._through_weights else T["thr"] if self.problem.threads > 1 else 1e9
        while True:
            outcome, _, _ = run_rounds(
                self.source,
                iterate,
                self._cache,
                self._block,
                self._per_side,
                tol,
                most_steps,
                largest_update,
                T["red"],
            )
            stop_if_abandoned()
            if outcome == UPDATE_DUE:
                self._update(iterate)
            elif outcome != PAUSED or counts[STEPS] >= most_steps:
                return outcome, int(counts[STEPS])

    def _update(self, iterate: Iterate) -> None:
        block, n, threads = self._block, len(iterate.beta), self.problem.threads
        if self._through_weights:
            count = block.counts[MOVED]
            iterate.gradient[:] -= self._X @ (self._X[block.moved[:count]].T @ block.change[:count])
            return
        thread_map(
            lambda span: update_gradient(self.source, iterate, self._cache, block, span.start, span.stop),
            spans(n, math.ceil(n / threads / 64) * 64),
            threads,
        )
