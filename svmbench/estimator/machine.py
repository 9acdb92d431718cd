"""Prediction from support vectors, with LIBSVM's voting."""

from collections.abc import Callable, Sequence
from functools import cached_property, partial
from itertools import combinations, pairwise
from typing import Any

import numpy as np
from scipy import sparse

from svmbench.estimator.pairs import Multipliers
from svmbench.solvers.compiled import compiled
from svmbench.solvers.expansion import LINEAR_ROWS, Basis, weighted_sum
from svmbench.solvers.kernels import Array, Kernel, Matrix
from svmbench.solvers.threads import blas_threads, spans, thread_map


@compiled
def _add_shares(sums: Array, decisions: Array) -> None:
    """A pair's decision is the sum of its two classes' shares."""
    n_classes = len(sums)
    for model in range(len(decisions)):
        offset = model * (n_classes - 1)
        for row in range(sums.shape[1]):
            pair = 0
            for a in range(n_classes):
                for b in range(a + 1, n_classes):
                    decisions[model, row, pair] = sums[a, row, offset + b - 1] + sums[b, row, offset + a]
                    pair += 1


@compiled
def _tally(decisions: Array, votes: Array, confidence: Array) -> None:
    n_models, n_rows, n_classes = votes.shape
    for model in range(n_models):
        for row in range(n_rows):
            pair = 0
            for a in range(n_classes):
                for b in range(a + 1, n_classes):
                    value = decisions[model, row, pair]
                    votes[model, row, a] += value > 0
                    votes[model, row, b] += value <= 0
                    confidence[model, row, a] += value
                    confidence[model, row, b] -= value
                    pair += 1


class Machine:
    """One or more models on the same points. Several are scored with the kernel values of one.

    Each answer has the models on its first axis and the rows on its second.
    """

    def __init__(
        self, kernel: Kernel, points: Matrix, class_counts: Array, coefficients: Array, intercepts: Array
    ) -> None:
        self.kernel, self.points, self.class_counts = kernel, points, class_counts
        self.coefficients, self.intercepts = coefficients, intercepts  # each with the models first
        self.n_classes = len(class_counts)

    @classmethod
    def of(cls, kernel: Kernel, X: Matrix, labels: Array, models: Sequence[Multipliers]) -> "Machine":
        support, counts, coefficients = (models[0].support, models[0].class_counts, models[0].coefficients[None])
        if len(models) > 1:
            support = np.unique(np.concatenate([model.support for model in models]))
            support = support[np.argsort(labels[support], kind="stable")]
            counts = np.bincount(labels[support], minlength=len(counts))
            place = np.empty(len(labels), np.intp)
            place[support] = np.arange(len(support))
            coefficients = np.zeros((len(models), len(counts) - 1, len(support)))
            for spread, model in zip(coefficients, models, strict=True):
                spread[:, place[model.support]] = model.coefficients
        points = support if kernel.name == "precomputed" else X[support].astype(np.float64, copy=False)
        return cls(kernel, points, counts, coefficients, np.array([model.intercepts for model in models]))

    @classmethod
    def of_hyperplanes(cls, n_classes: int, directions: Matrix, intercepts: Array) -> "Machine":
        """A linear model, from a row w for each pair. The earlier class holds w, and the later one a zero."""
        first, second = np.triu_indices(n_classes, 1)
        counts = np.arange(n_classes, 0, -1)
        own, zeros = np.arange(len(first)) + first, np.cumsum(counts) - 1
        coefficients = np.zeros((n_classes - 1, counts.sum()))
        coefficients[second - 1, own], coefficients[first, zeros[second]] = 1, -1
        placing = sparse.csr_array((np.ones(len(own)), (own, np.arange(len(own)))), (counts.sum(), len(own)))
        return cls(Kernel("linear"), placing @ directions, counts, coefficients[None], intercepts[None])

    def __reduce__(self) -> tuple[Any, ...]:
        return Machine, (self.kernel, self.points, self.class_counts, self.coefficients, self.intercepts)

    @cached_property
    def _bounds(self) -> Array:
        return np.append(0, np.cumsum(self.class_counts))

    @cached_property
    def _weights(self) -> Array:
        n_models, n_rivals, n_points = self.coefficients.shape
        return np.ascontiguousarray(self.coefficients.reshape(n_models * n_rivals, n_points).T)

    @cached_property
    def _basis(self) -> Basis:
        return Basis(self.kernel, self.points)

    @cached_property
    def directions(self) -> Matrix:
        """For the linear kernel, w as a column for each pair of each model."""
        points, weights = self.points, self._weights
        if sparse.issparse(points):
            weights = sparse.csr_array(weights)
        stack = partial(sparse.hstack, format="csr") if sparse.issparse(points) else np.hstack
        shares = stack(
            [weighted_sum(points, np.arange(a, b), weights[a:b], origin=0) for a, b in pairwise(self._bounds)]
        )
        first, second = np.triu_indices(self.n_classes, 1)
        offsets, width = (self.n_classes - 1) * np.arange(len(self.intercepts))[:, None], weights.shape[1]
        of_first, of_second = first * width + offsets + second - 1, second * width + offsets + first
        return shares[:, of_first.ravel()] + shares[:, of_second.ravel()]

    def squared_weight_norms(self) -> Array:
        """‖w‖² = Σβ·(f(x) − bias) for each pair of the first model."""
        outputs = self._evaluate(self.points, 1, lambda decisions, *_: decisions)[0] - self.intercepts[0]
        beta, own = self.coefficients[0], [slice(*ends) for ends in pairwise(self._bounds)]
        return np.array(
            [
                beta[b - 1, own[a]] @ outputs[own[a], pair] + beta[a, own[b]] @ outputs[own[b], pair]
                for pair, (a, b) in enumerate(combinations(range(self.n_classes), 2))
            ]
        )

    def _decisions(self, X: Matrix) -> Array:
        n_models, n_pairs = self.intercepts.shape
        decisions = np.empty((n_models, X.shape[0], n_pairs))
        if self.kernel.name == "linear":
            products = X @ self.directions
            products = products.toarray() if sparse.issparse(products) else products
            decisions[:] = products.reshape(-1, n_models, n_pairs).swapaxes(0, 1)
        else:
            _add_shares(self._basis.group_sums(X, self._weights, self._bounds), decisions)
        decisions += self.intercepts[:, None]
        return decisions

    def _evaluate(self, X: Matrix, threads: int, keep: Callable[[Array, Array, Array], Array]) -> Array:
        n_models, n_pairs = self.intercepts.shape

        def evaluate(rows: slice) -> Array:
            decisions = self._decisions(X[rows])
            votes, confidence = np.zeros((2, *decisions.shape[:2], self.n_classes))
            _tally(decisions, votes, confidence)
            return keep(decisions, votes, confidence)

        most = max(2**21 // (n_models * n_pairs), 8)  # rows, so that many classes do not fill the memory
        with blas_threads(1):
            if self.kernel.name == "linear":
                pieces = thread_map(evaluate, spans(X.shape[0], min(most, LINEAR_ROWS)), threads)
            else:
                pieces = self._basis.over_rows(evaluate, X.shape[0], threads, most)
        return np.concatenate(pieces, axis=1)

    def predict(self, X: Matrix, threads: int = 1) -> Array:
        """The class with the most votes; of equals, the first."""
        return self._evaluate(X, threads, lambda _, votes, __: votes.argmax(axis=2))

    def decision_function(self, X: Matrix, shape: str = "ovr", threads: int = 1) -> Array:
        """As scikit-learn's: for two classes the second is positive, and 'ovr' is votes with a tie-break."""
        if self.n_classes == 2:
            return self._evaluate(X, threads, lambda decisions, *_: -decisions[:, :, 0])
        if shape == "ovo":
            return self._evaluate(X, threads, lambda decisions, *_: decisions)
        return self._evaluate(X, threads, lambda _, votes, lean: votes + lean / (3 * (np.abs(lean) + 1)))
