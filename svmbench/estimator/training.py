"""One-vs-one training: hands the class pairs to a solver, and gathers its answers."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse

from svmbench.estimator.pairs import Multipliers, PairedProblem, rival_row
from svmbench.solvers.kernels import Array
from svmbench.solvers.problem import DualSolver, ProblemBatch
from svmbench.solvers.threads import blas_threads, thread_map

WIDE_BATCHED_UP_TO = 192  # rows in a pair; a batch computes every kernel value, which many features make dear
BATCH_CELLS = 1e6
THREADED_FROM = 400  # rows in the largest pair; below it, Python's share is too large to gain


@dataclass(frozen=True, eq=False)
class Trained:
    multipliers: Multipliers
    iterations: Array
    squared_weight_norm: float  # the largest, whose pair has the narrowest margin
    problem: str | None  # why a pair did not converge
    chosen: str | None


def train(paired: PairedProblem, Cs: Sequence[float], solver: DualSolver, threads: int) -> list[Trained]:
    """A model for each C, in increasing order. A solver with `solve_path` shares work among them."""
    if Cs[-1] == np.inf:
        paired.require_separable()
    training = _Training(paired, Cs, solver)
    left = np.arange(len(paired.pairs))
    X = paired.samples.X
    is_small = training.sizes <= (THREADED_FROM if X.shape[1] <= 100 else WIDE_BATCHED_UP_TO)
    plain = paired.max_iter < 0 and Cs[-1] < np.inf and paired.kernel.name != "precomputed" and not sparse.issparse(X)
    if plain and hasattr(solver, "solve_batch") and is_small.any():
        small = left[is_small]
        n_batches = min(math.ceil(len(Cs) * np.square(training.sizes[small] + 50).sum() / BATCH_CELLS), len(small))
        batches = np.array_split(small, n_batches)
        left = np.concatenate([left[~is_small], *thread_map(training.solve_batch, batches, threads)])
    if len(left):
        # Other people's solvers need not be thread-safe.
        threaded = getattr(solver, "thread_safe", False) and training.sizes[left].max() >= THREADED_FROM
        side_by_side = min(threads, len(left)) if threaded else 1
        largest_first = left[np.argsort(-training.sizes[left], kind="stable")].tolist()
        thread_map(
            lambda pair: training.solve(pair, threads // side_by_side, side_by_side), largest_first, side_by_side
        )
    return training.models()


class _Training:
    """Collects the pairs' solutions. Each pair writes to places of its own, so threads need no lock."""

    def __init__(self, paired: PairedProblem, Cs: Sequence[float], solver: Any) -> None:
        self._paired, self._Cs, self._solver = paired, Cs, solver
        self._by_class, self._pairs = np.concatenate(paired.members), np.array(paired.pairs)
        self._counts = np.array([len(members) for members in paired.members])
        self.sizes = self._counts[self._pairs].sum(axis=1)
        self._coefficients = np.zeros((len(Cs), paired.n_classes - 1, len(paired.labels)))
        self._intercepts, self._norms = np.empty((2, len(Cs), len(self._pairs)))
        self._iterations = np.empty((len(Cs), len(self._pairs)), np.int32)
        self._problems: list[dict[int, str]] = [{} for _ in Cs]
        self._chosen: list[set[str]] = [set() for _ in Cs]

    def solve(self, number: int, threads: int, side_by_side: int) -> None:
        pair = self._paired.pairs[number]
        problems = list(self._paired.binary(pair, self._Cs, threads, side_by_side))
        shares = hasattr(self._solver, "solve_path")
        solutions = self._solver.solve_path(problems) if shares else map(self._solver.solve, problems)
        y, rows = problems[0].y, problems[0].rows
        places = rival_row(pair, y) * len(self._paired.labels) + rows
        for c, solution in enumerate(solutions):
            self._coefficients[c].reshape(-1)[places] = y * solution.alpha
            self._intercepts[c, number], self._iterations[c, number] = solution.bias, solution.iterations
            norm = solution.squared_weight_norm
            self._norms[c, number] = np.nan if norm is None else norm
            if not solution.converged:
                self._problems[c][number] = solution.message or "The solver did not converge."
            if solution.chosen:
                self._chosen[c].add(solution.chosen)

    def solve_batch(self, numbers: Array) -> Array:
        """Returns the pairs that are still to be solved."""
        paired, classes = self._paired, self._pairs[numbers].ravel()
        lengths = self._counts[classes]
        ends = np.cumsum(lengths)
        rows = self._by_class[np.arange(ends[-1]) + np.repeat(np.cumsum(self._counts)[classes] - ends, lengths)]
        y, starts = np.repeat(1.0 - 2 * (np.arange(len(classes)) % 2), lengths), np.append(0, ends[1::2])
        Cs = np.array(self._Cs, float)
        batch = ProblemBatch(paired.samples, paired.kernel, rows, starts, y, paired.weights[rows], Cs, paired.tol)
        with blas_threads(1):
            found = self._solver.solve_batch(batch)
        pairs = np.repeat(self._pairs[numbers], self.sizes[numbers], axis=0)
        self._coefficients[:, rival_row(pairs.T, y), rows] = found.beta
        self._intercepts[:, numbers], self._iterations[:, numbers] = found.bias, found.iterations
        self._norms[:, numbers] = found.squared_weight_norms
        for chosen in self._chosen if found.solved.any() else ():
            chosen.add("smo")
        return numbers[~found.solved]

    def models(self) -> list[Trained]:
        if not (np.isfinite(self._coefficients).all() and np.isfinite(self._intercepts).all()):
            raise ValueError("The solver's multipliers or bias are not finite. Try scaling the features.")
        models = []
        for c, (coefficients, problems) in enumerate(zip(self._coefficients, self._problems, strict=True)):
            support = self._by_class[np.asarray(coefficients.any(axis=0))[self._by_class]]
            counts = np.bincount(self._paired.labels[support], minlength=self._paired.n_classes)
            multipliers = Multipliers(support, counts, coefficients.take(support, axis=1), self._intercepts[c])
            problem, chosen = problems[min(problems)] if problems else None, "+".join(sorted(self._chosen[c]))
            models.append(Trained(multipliers, self._iterations[c], self._norms[c].max(), problem, chosen or None))
        return models
