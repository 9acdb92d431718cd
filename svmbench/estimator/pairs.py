"""A multiclass problem as pairs of classes, and their multipliers in LIBSVM's layout."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations
from typing import Any

import numpy as np
from scipy import sparse

from svmbench.solvers.convexity import require_separable
from svmbench.solvers.kernels import Array, Kernel
from svmbench.solvers.problem import DualProblem, Samples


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

    def require_separable(self) -> None:
        for pair in self.pairs:
            require_separable(*self.binary(pair, [np.inf], 1, 1))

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


def rival_row(pair: Any, y: Array) -> Array:
    """Where each of a pair's points keeps its β among the coefficients."""
    return np.where(y > 0, pair[1] - 1, pair[0])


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
