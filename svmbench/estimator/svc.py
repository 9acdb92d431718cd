"""scikit-learn's SVC, on any binary dual solver."""

import math
import warnings
from typing import Any, Self

import numpy as np
from scipy import sparse
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.exceptions import ConvergenceWarning, NotFittedError
from sklearn.utils.class_weight import compute_class_weight

from svmbench.errors import missing_module
from svmbench.estimator import inputs
from svmbench.estimator.auto import Auto
from svmbench.estimator.machine import Machine
from svmbench.estimator.pairs import PairedProblem, scikit_learn_sign
from svmbench.estimator.training import Trained, train
from svmbench.solvers.grader import margin_of
from svmbench.solvers.kernels import Array, Kernel, Matrix
from svmbench.solvers.problem import DualSolver, Samples
from svmbench.solvers.qp import QP
from svmbench.solvers.smo import SMO

_SOLVERS: dict[str, DualSolver] = {"auto": Auto(), "smo": SMO(), "qp": QP()}


class SVC(ClassifierMixin, BaseEstimator):
    """C-support vector classification, with the parameters and fitted attributes of `sklearn.svm.SVC`.

    `shrinking`, `verbose` and `random_state` are accepted and change nothing. `C=inf` is the hard margin.

    Parameters
    ----------
    solver : "auto", "smo", "qp", "cvxopt", or an object with `solve(problem)`
    n_jobs : int or None
        Threads. None uses every core, or one inside a joblib worker.

    Attributes
    ----------
    margin_ : float
        2/‖w‖ in the kernel's feature space; with more than two classes, the narrowest pair's.
    solver_ : str
        The solver that did the work.
    """

    def __init__(
        self,
        *,
        C: float = 1.0,
        kernel: Any = "rbf",
        degree: int = 3,
        gamma: float | str = "scale",
        coef0: float = 0.0,
        shrinking: bool = True,
        tol: float = 1e-3,
        cache_size: float = 200,
        class_weight: Any = None,
        verbose: bool = False,
        max_iter: int = -1,
        decision_function_shape: str = "ovr",
        break_ties: bool = False,
        random_state: Any = None,
        solver: str | DualSolver = "auto",
        n_jobs: int | None = None,
    ) -> None:
        self.C = C
        self.kernel = kernel
        self.degree = degree
        self.gamma = gamma
        self.coef0 = coef0
        self.shrinking = shrinking
        self.tol = tol
        self.cache_size = cache_size
        self.class_weight = class_weight
        self.verbose = verbose
        self.max_iter = max_iter
        self.decision_function_shape = decision_function_shape
        self.break_ties = break_ties
        self.random_state = random_state
        self.solver = solver
        self.n_jobs = n_jobs

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.pairwise = self.kernel == "precomputed"
        tags.input_tags.sparse = self.kernel != "precomputed"
        return tags

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "_machine")

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        paired = self.pose(X, y, sample_weight)
        (trained,) = train(paired, [self.C], self.dual_solver(), inputs.thread_count(self.n_jobs))
        self.adopt(paired, trained)
        if trained.problem:
            warnings.warn(trained.problem, ConvergenceWarning, stacklevel=2)
        return self

    def dual_solver(self) -> DualSolver:
        if self.solver == "cvxopt":
            try:
                from svmbench.solvers.cvxopt import Cvxopt
            except ModuleNotFoundError as error:
                raise ImportError(missing_module(error)) from error
            return Cvxopt()
        solver = _SOLVERS.get(self.solver) if isinstance(self.solver, str) else self.solver
        if solver is None or not hasattr(solver, "solve"):
            raise ValueError(
                "The 'solver' parameter of SVC must be 'auto', 'smo', 'qp', 'cvxopt' or an object with a "
                f"solve(problem) method. Got {self.solver!r} instead."
            )
        return solver

    def pose(self, X: Any, y: Any, sample_weight: Any = None, shared: Samples | None = None) -> PairedProblem:
        """The first half of `fit`: check the input, and state the problem. `shared` holds X already."""
        inputs.check_parameters(self)
        if callable(self.kernel):
            self._fit_input, self._sparse_type = X, None
            self.shape_fit_ = X.shape if hasattr(X, "shape") else (len(X),)
            if getattr(X, "ndim", None) == 2:
                self.n_features_in_ = X.shape[1]
            X = self._called_kernel(X)
        else:
            X = inputs.checked_features(self, X, reset=True)
            self.shape_fit_, self._sparse_type = X.shape, type(X) if sparse.issparse(X) else None
        if callable(self.kernel) or self.kernel == "precomputed":
            if X.shape[0] != X.shape[1]:
                raise ValueError(f"Precomputed matrix must be a square matrix. Input has shape {X.shape}.")
            kernel = Kernel("precomputed")
        else:
            gamma = 1.0 if self.kernel == "linear" else inputs.gamma_for(self.gamma, X)
            kernel = Kernel(self.kernel, gamma, self.coef0, self.degree)
        labels, weights = self._weigh_classes(y, inputs.checked_weights(sample_weight, X.shape[0]))
        samples = shared or Samples(inputs.fastest_layout(X))
        return PairedProblem(
            samples, labels, len(self.classes_), weights, kernel, self.tol, self.max_iter, self.cache_size
        )

    def _weigh_classes(self, y: Any, weights: Array) -> tuple[Array, Array]:
        """A row of no weight is left out altogether, and so is a class of such rows."""
        classes, labels = inputs.encoded_labels(y, len(weights))
        class_weights = np.ones(len(classes))
        if self.class_weight == "balanced":
            counts = np.bincount(labels[weights > 0], minlength=len(classes))
            class_weights = counts.sum() / np.maximum(np.count_nonzero(counts) * counts, 1)
        elif self.class_weight is not None:
            class_weights = compute_class_weight(self.class_weight, classes=classes, y=classes)
        weights = weights * class_weights[labels]
        if not (used := weights > 0).all():
            if not used.any():
                raise ValueError("Every weight is zero or negative, so no class is left to learn.")
            present = np.unique(labels[used])
            classes, class_weights = classes[present], class_weights[present]
            labels = np.where(used, np.searchsorted(present, labels), -1)
        if len(classes) < 2:
            raise ValueError("The number of classes has to be greater than one; got 1 class.")
        self.classes_, self.class_weight_ = classes, class_weights
        return labels, weights

    def adopt(self, paired: PairedProblem, trained: Trained) -> None:
        """The second half of `fit`: take the solved problem as this estimator's fitted state."""
        found = trained.multipliers
        self._machine = Machine.of(paired.kernel, paired.samples.X, paired.labels, [found])
        self._gamma = paired.kernel.gamma
        sign = scikit_learn_sign(paired.n_classes)
        self.support_, self.n_support_ = found.support.astype(np.int32), found.class_counts.astype(np.int32)
        self.support_vectors_ = self._like_input(
            np.empty((0, 0)) if paired.kernel.name == "precomputed" else self._machine.points
        )
        self.dual_coef_, self.intercept_ = (self._like_input(sign * found.coefficients), sign * found.intercepts)
        self.n_iter_, self.fit_status_ = trained.iterations, int(trained.problem is not None)
        self.solver_ = trained.chosen or type(self.dual_solver()).__name__
        self._squared_weight_norm = trained.squared_weight_norm

    def _like_input(self, matrix: Matrix) -> Matrix:
        return matrix if self._sparse_type is None else self._sparse_type(matrix)

    def _fitted(self) -> Machine:
        if not self.__sklearn_is_fitted__():
            raise NotFittedError("This SVC instance is not fitted yet. Call 'fit' before using it.")
        return self._machine

    @property
    def margin_(self) -> float:
        machine, norm = self._fitted(), self._squared_weight_norm
        if math.isnan(norm) and machine.kernel.name != "precomputed":
            norm = machine.squared_weight_norms().max()
        return margin_of(norm) or (math.inf if norm == 0 else math.nan)

    @property
    def coef_(self) -> Matrix:
        if self.kernel != "linear":
            raise AttributeError("coef_ is only available when using a linear kernel")
        machine = self._fitted()
        return self._like_input(machine.directions.T * scikit_learn_sign(machine.n_classes))

    def _called_kernel(self, X: Any) -> Array:
        values = self.kernel(X, self._fit_input)
        values = np.asarray(values.toarray() if sparse.issparse(values) else values, np.float64, order="C")
        if values.ndim != 2 or values.shape[1] != self.shape_fit_[0] or not np.isfinite(values).all():
            raise ValueError("A callable kernel must return finite values, one column for each training row.")
        return values

    def _new_rows(self, X: Any) -> Matrix:
        return self._called_kernel(X) if callable(self.kernel) else inputs.checked_features(self, X, reset=False)

    def decision_function(self, X: Any) -> Array:
        return self.answer(self._fitted(), "decision_function", self._new_rows(X), inputs.thread_count(self.n_jobs))[0]

    def predict(self, X: Any) -> Array:
        return self.answer(self._fitted(), "predict", self._new_rows(X), inputs.thread_count(self.n_jobs))[0]

    def answer(self, machine: Machine, method: str, X: Matrix, threads: int) -> Array:
        """What `method` gives with this estimator's options, for each of the machine's models."""
        if method == "decision_function":
            return machine.decision_function(X, self.decision_function_shape, threads)
        if self.break_ties and self.decision_function_shape == "ovo":
            raise ValueError("break_ties must be False when decision_function_shape is 'ovo'")
        if self.break_ties and machine.n_classes > 2:
            return self.classes_[machine.decision_function(X, "ovr", threads).argmax(axis=2)]
        return self.classes_[machine.predict(X, threads)]
