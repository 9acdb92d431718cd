"""Features added before a linear classifier."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Self

import numpy as np
from sklearn.preprocessing import PolynomialFeatures

from svmbench.estimator.inputs import gamma_for
from svmbench.model.arrays import kernel_from, matrix_from, stored_kernel, stored_matrix
from svmbench.records import Run
from svmbench.solvers.expansion import Basis
from svmbench.solvers.kernels import Array, Kernel, Matrix
from svmbench.solvers.threads import spans, thread_map


@dataclass(frozen=True, eq=False)
class AddedFeatures:
    """None, all products up to a `degree`, or Nyström's map: kernel values at landmarks, whitened."""

    degree: int = 0
    kernel: Kernel | None = None
    landmarks: Matrix = None
    whitening: Array = field(default_factory=lambda: np.empty((0, 0)))

    def transform(self, X: Matrix, threads: int = 1) -> Matrix:
        if self.degree and X.shape[0]:
            return PolynomialFeatures(self.degree, include_bias=False).fit_transform(X)
        if self.kernel is None:
            return X
        basis = Basis(self.kernel, self.landmarks)
        mapped = np.empty((X.shape[0], self.whitening.shape[1]))
        thread_map(
            lambda rows: np.matmul(basis.values(X[rows]), self.whitening, out=mapped[rows]),
            spans(X.shape[0], 1024),
            threads,
        )
        return mapped

    def to_arrays(self) -> dict[str, Array]:
        if self.kernel is None:
            return {"degree": np.array(self.degree)}
        return {**stored_kernel(self.kernel), **stored_matrix(self.landmarks), "whitening": self.whitening}

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, Array]) -> Self:
        if "whitening" not in arrays:
            return cls(int(arrays["degree"]))
        return cls(0, kernel_from(arrays), matrix_from(arrays), arrays["whitening"])


def fit_features(run: Run, X: Matrix, seed: int) -> AddedFeatures:
    if run.features == "none":
        return AddedFeatures()
    if run.features == "poly":
        return AddedFeatures(degree=run.degree or 1)
    kernel = Kernel(run.kernel or "rbf", gamma_for(run.gamma or 1.0, X), run.coef0 or 0.0, run.degree or 0)
    landmarks = X[np.sort(np.random.default_rng(seed).permutation(X.shape[0])[: run.n_components])]
    values, vectors = np.linalg.eigh(Basis(kernel, landmarks).values(landmarks))
    # Directions that are only rounding error, or negative under a sigmoid, have no square root to divide by.
    kept = values > 1e-12 * np.abs(values).max()
    return AddedFeatures(0, kernel, landmarks, vectors[:, kept] / np.sqrt(values[kept]))
