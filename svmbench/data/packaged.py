"""The data sets that need no file and no network."""

import numpy as np
from sklearn import datasets

from svmbench.data.dataset import Column, Schema

PACKAGED = ("iris", "iris_sepal", "wine", "breast_cancer", "digits", "moons", "circles")


def load_packaged(name: str) -> tuple[np.ndarray, np.ndarray, Schema]:
    if name in ("moons", "circles"):
        if name == "moons":
            X, y = datasets.make_moons(300, noise=0.2, random_state=0)
        else:
            X, y = datasets.make_circles(300, noise=0.1, factor=0.5, random_state=0)
        names, classes = ["x1", "x2"], ["0", "1"]
    else:
        bunch = getattr(datasets, "load_" + name.removesuffix("_sepal"))()
        used = slice(2 if name == "iris_sepal" else None)
        X, y = bunch.data[:, used], bunch.target
        names, classes = bunch.feature_names[used], bunch.target_names
    columns = tuple(Column(str(column)) for column in names)
    schema = Schema("target", tuple(map(str, classes)), columns)
    return np.ascontiguousarray(X, dtype=np.float64), y.astype(np.int64), schema
