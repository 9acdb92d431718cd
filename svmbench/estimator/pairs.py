"""One-vs-one training: a binary problem for each pair of classes, and their multipliers in LIBSVM's layout."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations
from typing import Any

import numpy as np
from scipy import sparse

from svmbench.solvers.convexity import require_separable
from svmbench.solvers.kernels import Array, Kernel
from svmbench.solvers.problem import DualProblem, DualSolver, Samples, Solution
from svmbench.solvers.threads import thread_map

THREADED_FROM = 400  # rows in the largest pair; below it, Python's share is too large to gain


@dataclass(frozen=True, eq=False)
class PairedProblem:
    """A multiclass problem, less its C. In each pair the earlier class is the positive one."""

    samples: Samples
    labels: Array  # 0..n_classes − 1; −1 for a row that is left out
    n_classes: int
    weights: Array  # a row's bound is C times this
    kernel: Kernel
    tol: float = 1e-3
    max_iter: int = -1
    cache_size: float = 200.0

    @cached_property
    def members(self) -> list[Array]:
        return [np.flatnonzero(self.labels == label) for label in range(self.n_classes)]

    @cached_property
    def pairs(self) -> list[tuple[int, int]]:
        return list(combinations(range(self.n_classes), 2))

    def binary(
        self, pair: tuple[int, int], Cs: Sequence[float], threads: int, side_by_side: int
    ) -> Iterator[DualProblem]:
        rows = np.concatenate([self.members[pair[0]], self.members[pair[1]]])
        rows.sort(kind="stable")
        y, weights = np.where(self.labels[rows] == pair[0], 1.0, -1.0), self.weights[rows]
        cache_size = self.cache_size / side_by_side
        for C in Cs:
            yield DualProblem(
                self.samples, rows, y, C * weights, self.kernel, self.tol, self.max_iter, cache_size, threads
            )


@dataclass(frozen=True, eq=False)
class Multipliers:
    """A trained model without its points."""

    support: Array  # row numbers, class by class
    class_counts: Array
    # (classes − 1, support vectors): a vector of class c keeps its β against class d in row d − (d > c).
    coefficients: Array
    intercepts: Array  # for each pair


@dataclass(frozen=True, eq=False)
class Trained:
    multipliers: Multipliers
    iterations: Array
    squared_weight_norm: float  # the largest, whose pair has the narrowest margin
    problem: str | None  # why a pair did not converge
    chosen: str | None


def train(paired: PairedProblem, Cs: Sequence[float], solver: DualSolver, threads: int) -> list[Trained]:
    """A model for each C, in increasing order. A solver with `solve_path` shares work among them."""
    pairs, labels = paired.pairs, paired.labels
    sizes = [len(paired.members[a]) + len(paired.members[b]) for a, b in pairs]
    # Other people's solvers need not be thread-safe.
    threaded = getattr(solver, "thread_safe", False) and max(sizes) >= THREADED_FROM
    side_by_side = min(threads, len(pairs)) if threaded else 1
    coefficients = np.zeros((len(Cs), paired.n_classes - 1, len(labels)))
    intercepts, norms = np.empty((2, len(Cs), len(pairs)))
    iterations = np.empty((len(Cs), len(pairs)), np.int32)
    problems_met: list[dict[int, str]] = [{} for _ in Cs]
    chosen: list[set[str]] = [set() for _ in Cs]

    def solve_pair(number: int) -> None:
        first, second = pairs[number]
        problems = list(paired.binary(pairs[number], Cs, threads // side_by_side, side_by_side))
        if Cs[-1] == np.inf:
            require_separable(problems[-1])
        for c, (problem, solution) in enumerate(zip(problems, _solve(solver, problems), strict=True)):
            beta = problem.y * solution.alpha
            used = beta.nonzero()[0]
            coefficients[c, np.where(problem.y[used] > 0, second - 1, first), problem.rows[used]] = beta[used]
            intercepts[c, number], iterations[c, number] = solution.bias, solution.iterations
            norm = solution.squared_weight_norm
            norms[c, number] = np.nan if norm is None else norm
            if not solution.converged:
                problems_met[c][number] = solution.message or "The solver did not converge."
            if solution.chosen:
                chosen[c].add(solution.chosen)

    thread_map(solve_pair, sorted(range(len(pairs)), key=lambda number: -sizes[number]), side_by_side)
    if not (np.isfinite(coefficients).all() and np.isfinite(intercepts).all()):
        raise ValueError("The solver's multipliers or bias are not finite. Try scaling the features.")
    by_class = np.concatenate(paired.members)
    models = []
    for c in range(len(Cs)):
        support = by_class[coefficients[c].any(axis=0)[by_class]]
        counts = np.bincount(labels[support], minlength=paired.n_classes)
        multipliers = Multipliers(support, counts, coefficients[c].take(support, axis=1), intercepts[c])
        problem = problems_met[c][min(problems_met[c])] if problems_met[c] else None
        models.append(Trained(multipliers, iterations[c], norms[c].max(), problem, "+".join(sorted(chosen[c])) or None))
    return models


def _solve(solver: DualSolver, problems: list[DualProblem]) -> list[Solution]:
    if hasattr(solver, "solve_path"):
        return list(solver.solve_path(problems))
    return [solver.solve(problem) for problem in problems]


def multipliers_of(estimator: Any, y: Array) -> Multipliers | None:
    """Read from the fitted attributes of any SVC that was fitted on the labels `y`, if it has them."""
    if not all(hasattr(estimator, name) for name in ("support_", "dual_coef_", "intercept_")):
        return None
    classes, support, coefficients = (np.unique(y), np.asarray(estimator.support_, np.intp), estimator.dual_coef_)
    coefficients = coefficients.toarray() if sparse.issparse(coefficients) else np.asarray(coefficients, float)
    if coefficients.shape != (len(classes) - 1, len(support)):
        return None
    labels = np.searchsorted(classes, y[support])
    order = np.argsort(labels, kind="stable")
    sign = scikit_learn_sign(len(classes))
    counts = np.bincount(labels, minlength=len(classes))
    return Multipliers(support[order], counts, sign * coefficients[:, order], sign * np.ravel(estimator.intercept_))


def scikit_learn_sign(n_classes: int) -> float:
    """With two classes, scikit-learn makes the second the positive one."""
    return -1.0 if n_classes == 2 else 1.0
