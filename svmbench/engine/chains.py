"""The shared work of a sweep. A chain is the settings that differ only in C, fitted on one fold.

The chains of a fold share its inner products. Within a chain, each class pair keeps its kernel rows and
starts from the last C's multipliers, and all the Cs are scored from one set of kernel values.
"""

import copy
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import psutil
from sklearn.base import BaseEstimator, ClassifierMixin

from svmbench.estimator.inputs import checked_features
from svmbench.estimator.machine import Machine
from svmbench.estimator.svc import SVC
from svmbench.estimator.training import train
from svmbench.solvers.kernels import Array
from svmbench.solvers.problem import Samples

MOST_MEMORY = 2 * 2**30


def memory_budget() -> int:
    """Bytes for shared work: half for inner products, and half for kernel rows."""
    return min(MOST_MEMORY, int(psutil.virtual_memory().total) // 4)


class Fold:
    """Prepared training rows. `spare_bytes` may go to inner products that its chains share.

    `scratch` is the threads' working memory, which all the folds of a sweep use in turn.
    """

    def __init__(self, X: Any, y: Any, spare_bytes: float, scratch: dict[int, Array]) -> None:
        self.X, self.y, self._spare_bytes, self._scratch = X, y, spare_bytes, scratch
        self.samples: Samples | None = None

    def share(self, samples: Samples) -> Samples:
        samples.spare_bytes, samples.scratch = self._spare_bytes, self._scratch
        self.samples = self.samples or samples
        return self.samples


class Chain:
    def __init__(self, template: SVC, Cs: Sequence[float], fold: Fold, row_bytes: float, threads: int = 1) -> None:
        self._template, self._Cs, self._threads = copy.copy(template), Cs, threads
        paired = self._template.pose(fold.X, fold.y, shared=fold.samples)
        samples = fold.share(paired.samples)
        paired = replace(paired, samples=samples, cache_size=max(paired.cache_size, row_bytes / 2**20))
        # Always upwards, so that the order of the grid cannot change a score.
        ascending = sorted(set(Cs))
        by_C = dict(zip(ascending, train(paired, ascending, template.dual_solver(), threads), strict=True))
        self._paired, self.trained = paired, [by_C[C] for C in Cs]
        multipliers = [trained.multipliers for trained in self.trained]
        self._machine = Machine.of(paired.kernel, paired.samples.X, paired.labels, multipliers)
        self._answers: dict[tuple[str, int], tuple[Any, Array]] = {}

    @property
    def classes(self) -> Array:
        return self._template.classes_

    def answers(self, method: str, X: Any) -> Array:
        """`predict` or `decision_function` for every C, worked out once for each X."""
        if (method, id(X)) not in self._answers:
            rows = checked_features(self._template, X, reset=False)
            # X is kept, so that no other array takes its id.
            self._answers[method, id(X)] = (X, self._template.answer(self._machine, method, rows, self._threads))
        return self._answers[method, id(X)][1]

    def stand_in(self, position: int) -> "StandIn":
        return StandIn(self, position)

    def fitted(self, position: int) -> SVC:
        """A whole estimator, for a scorer that may look inside it."""
        estimator = copy.copy(self._template)
        estimator.C = self._Cs[position]
        estimator.adopt(self._paired, self.trained[position])
        return estimator


class StandIn(ClassifierMixin, BaseEstimator):
    """One C of a chain, with just what scikit-learn's scorers ask of a classifier."""

    def __init__(self, chain: Chain, position: int) -> None:
        self.chain, self.position, self.classes_ = chain, position, chain.classes

    def predict(self, X: Any) -> Array:
        return np.asarray(self.chain.answers("predict", X)[self.position])

    def decision_function(self, X: Any) -> Array:
        return np.asarray(self.chain.answers("decision_function", X)[self.position])
