"""Kernels and matrices as the named arrays of an .npz file."""

from collections.abc import Mapping

import numpy as np
from scipy import sparse

from svmbench.solvers.kernels import Array, Kernel, Matrix


def stored_kernel(kernel: Kernel) -> dict[str, Array]:
    return {f"kernel_{name}": np.array(value) for name, value in vars(kernel).items()}


def kernel_from(arrays: Mapping[str, Array]) -> Kernel:
    return Kernel(*(arrays[f"kernel_{name}"].item() for name in ("name", "gamma", "coef0", "degree")))


def stored_matrix(X: Matrix) -> dict[str, Array]:
    if not sparse.issparse(X):
        return {"points": X}
    return {"data": X.data, "indices": X.indices, "indptr": X.indptr, "shape": np.array(X.shape)}


def matrix_from(arrays: Mapping[str, Array]) -> Matrix:
    if "points" in arrays:
        return arrays["points"]
    X = sparse.csr_array((arrays["data"], arrays["indices"], arrays["indptr"]), shape=tuple(arrays["shape"]))
    X.check_format()
    return X
