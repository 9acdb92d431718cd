"""The kernels, as functions of inner products. Training, prediction and grading all use these."""

from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from svmbench.solvers.compiled import borrowed, compiled, exp_of_negative, inner

Array: TypeAlias = NDArray[Any]
Matrix: TypeAlias = Any  # a two-dimensional array, or SciPy's CSR
Formula: TypeAlias = tuple[int, float, float, int]  # a kernel, for compiled code

LINEAR, RBF, POLY, SIGMOID = range(4)
# A precomputed matrix is the linear kernel of inner products that the user supplies.
KINDS = {"linear": LINEAR, "rbf": RBF, "poly": POLY, "sigmoid": SIGMOID, "precomputed": LINEAR}


@dataclass(frozen=True)
class Kernel:
    """linear ⟨x,z⟩; rbf exp(−γ‖x−z‖²); poly (γ⟨x,z⟩ + coef0)^degree; sigmoid tanh(γ⟨x,z⟩ + coef0)."""

    name: str
    gamma: float = 1.0
    coef0: float = 0.0
    degree: int = 3

    @property
    def formula(self) -> Formula:
        return KINDS[self.name], float(self.gamma), float(self.coef0), int(self.degree)

    @property
    def always_convex(self) -> bool:
        """Whether the kernel's matrix is positive semidefinite on any data."""
        return self.name in ("linear", "rbf") or (self.name == "poly" and self.coef0 >= 0)

    def needs_differences(self, largest_norm: float) -> bool:
        """Whether ‖x‖² + ‖z‖² − 2⟨x,z⟩ would cancel too badly even in float64."""
        return self.name == "rbf" and self.gamma * largest_norm > 1e7


def squared_norms(X: Matrix) -> Array:
    if sparse.issparse(X):
        return np.asarray(X.multiply(X).sum(axis=1)).ravel()
    return np.einsum("ij,ij->i", X, X)


@inner
def kernel_row(formula: Formula, dots: Array, norm: float, norms: Array, out: Array) -> None:
    """K(x, z) for each z, from ⟨x,z⟩, ‖x‖² and ‖z‖², at the precision of `out`, which is not `dots`."""
    real = out.dtype.type
    kind, gamma, coef0, degree = formula[0], real(formula[1]), real(formula[2]), formula[3]
    if kind == RBF:
        for t in range(len(out)):
            out[t] = exp_of_negative(gamma * ((dots[t] - norm) + (dots[t] - norms[t])))
    elif kind == POLY:
        for t in range(len(out)):
            out[t] = 1
        for _ in range(degree):
            for t in range(len(out)):
                out[t] *= gamma * dots[t] + coef0
    elif kind == SIGMOID:
        for t in range(len(out)):
            argument = gamma * dots[t] + coef0
            decay = exp_of_negative(real(-2) * abs(argument))
            size = (real(1) - decay) / (real(1) + decay)
            out[t] = size if argument > 0 else -size
    else:
        for t in range(len(out)):
            out[t] = dots[t]


@compiled
def kernel_block(formula: Formula, dots: Array, row_norms: Array, column_norms: Array, out: Array) -> None:
    dots, column_norms, out = borrowed((dots, column_norms, out))
    for row in range(len(dots)):
        kernel_row(formula, dots[row], row_norms[row], column_norms, out[row])
