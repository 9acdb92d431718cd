"""A fitted classifier in a form that can be saved.

Kernel machines and linear models become plain arrays, which any later release can read. Only another
kind of plug-in is kept as itself, with skops.
"""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np

from svmbench.errors import UserError
from svmbench.estimator.inputs import thread_count
from svmbench.estimator.machine import Machine
from svmbench.estimator.pairs import multipliers_of, scikit_learn_sign
from svmbench.model.arrays import kernel_from, matrix_from, stored_kernel, stored_matrix
from svmbench.solvers.kernels import Array, Kernel, Matrix

CHECKED_ROWS = 300


@dataclass(frozen=True, eq=False)
class KernelClassifier:
    machine: Machine

    def positions(self, X: Matrix) -> Array:
        return self.machine.predict(X, thread_count(None))[0]

    def scores(self, X: Matrix) -> Array:
        return self.machine.decision_function(X, threads=thread_count(None))[0]

    def save(self, folder: Path) -> None:
        m = self.machine
        arrays: dict[str, Any] = {**stored_kernel(m.kernel), **stored_matrix(m.points), "class_counts": m.class_counts}
        np.savez(folder / "machine.npz", coefficients=m.coefficients, intercepts=m.intercepts, **arrays)


@dataclass(frozen=True, eq=False)
class LinearClassifier:
    weights: Array
    intercepts: Array

    def positions(self, X: Matrix) -> Array:
        scores = self.scores(X)
        return scores.argmax(axis=1) if scores.ndim == 2 else (scores > 0).astype(np.intp)

    def scores(self, X: Matrix) -> Array:
        scores = X @ self.weights.T + self.intercepts
        return scores if len(self.weights) > 1 else scores.ravel()

    def save(self, folder: Path) -> None:
        np.savez(folder / "linear.npz", weights=self.weights, intercepts=self.intercepts)


@dataclass(frozen=True, eq=False)
class OtherClassifier:
    estimator: Any
    classes: Array

    def positions(self, X: Matrix) -> Array:
        return np.searchsorted(self.classes, self.estimator.predict(X))

    def scores(self, X: Matrix) -> Array:
        if hasattr(self.estimator, "decision_function"):
            return self.estimator.decision_function(X)
        if not hasattr(self.estimator, "predict_proba"):
            raise UserError(f"{type(self.estimator).__name__} gives no scores. Leave out scores=true.")
        probabilities = self.estimator.predict_proba(X)
        return probabilities[:, 1] if len(self.classes) == 2 else probabilities

    def save(self, folder: Path) -> None:
        import skops.io  # slow to import, and seldom needed

        skops.io.dump(self.estimator, folder / "estimator.skops")


Classifier: TypeAlias = KernelClassifier | LinearClassifier | OtherClassifier


def portable(estimator: Any, X: Matrix, y: Array, kernel: Kernel | None) -> Classifier:
    """The plainest form that predicts as the estimator does."""
    classes = np.unique(y)
    plain: Classifier | None = None
    if kernel and (found := multipliers_of(estimator, y)):
        k = len(classes)
        if kernel.name == "linear" and k * (k + 1) // 2 < len(found.support) and hasattr(estimator, "coef_"):
            plain = KernelClassifier(
                Machine.of_hyperplanes(k, scikit_learn_sign(k) * estimator.coef_, found.intercepts)
            )
        else:
            plain = KernelClassifier(Machine.of(kernel, X, y, [found]))
    elif isinstance(getattr(estimator, "coef_", None), np.ndarray) and hasattr(estimator, "intercept_"):
        plain = LinearClassifier(np.atleast_2d(estimator.coef_), np.atleast_1d(estimator.intercept_))
    sample = X[:: len(y) // CHECKED_ROWS + 1]
    if plain and np.array_equal(classes.take(plain.positions(sample), mode="clip"), estimator.predict(sample)):
        return plain
    return OtherClassifier(estimator, classes)


def load_classifier(folder: Path, classes: Array, is_trusted: Callable[[str], bool]) -> Classifier:
    if (folder / "linear.npz").exists():
        with np.load(folder / "linear.npz") as arrays:
            return LinearClassifier(arrays["weights"], arrays["intercepts"])
    if (folder / "machine.npz").exists():
        with np.load(folder / "machine.npz") as arrays:
            kernel, points = kernel_from(arrays), matrix_from(arrays)
            counts, coefficients, intercepts = (arrays[name] for name in ("class_counts", "coefficients", "intercepts"))
        return KernelClassifier(Machine(kernel, points, counts, coefficients, intercepts))
    import skops.io

    types = skops.io.get_untrusted_types(file=folder / "estimator.skops")
    if strangers := [name for name in types if not name.startswith("sklearn.") and not is_trusted(name)]:
        raise UserError(
            f"The model holds {', '.join(strangers)}, which none of your solver configs names. "
            "If you trust it, run the command from the folder that has its conf/solver file and its code."
        )
    return OtherClassifier(skops.io.load(folder / "estimator.skops", trusted=types), classes)
