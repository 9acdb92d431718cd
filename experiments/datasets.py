"""The public data sets of the studies, read from a folder. docs/benchmarks.md says where they come from."""

import gzip
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.datasets import load_svmlight_file
from sklearn.model_selection import train_test_split
from sklearn.preprocessing import StandardScaler

FASHION = Path("/usr/share/datasets/fashion-mnist")  # Debian's dataset-fashion-mnist
LABELS = {"spambase": "type", "satellite": "classes", "dna": "Class", "letter": "lettr", "shuttle": "Class"}
SUITE = ("spambase", "satellite", "dna", "letter", "letter2", "shuttle", "shirt", "fashion10k")


def fashion():
    images, labels = (
        gzip.decompress((FASHION / f"train-{n}-ubyte.gz").read_bytes()) for n in ("images-idx3", "labels-idx1")
    )
    return np.frombuffer(images, np.uint8, offset=16).reshape(-1, 784), np.frombuffer(labels, np.uint8, offset=8)


def curved(n_rows, n_features=20, seed=0):
    """Synthetic: Gaussian features, a nonlinear boundary in four of them, and noise near it."""
    random = np.random.default_rng(seed)
    X = random.normal(size=(n_rows, n_features))
    boundary = X[:, 0] ** 2 + X[:, 1] * X[:, 2] + np.sin(2 * X[:, 3]) - 0.8
    return X, (boundary + 0.2 * random.normal(size=n_rows) > 0).astype(int)


def load(name, folder):
    """Dense float64 features, and integer labels."""
    if name in ("shirt", "fashion10k", "fashion"):
        X, y = fashion()
        rows = {"shirt": np.isin(y, (0, 6)), "fashion10k": slice(12_500), "fashion": slice(None)}[name]
        return X[rows].astype(np.float64), y[rows].astype(int)
    if name == "letter2":
        X, y = load("letter", folder)
        return X, (y < 13).astype(int)
    if name in LABELS:
        table = pd.read_csv(folder / f"{name}.csv.gz")
        y = np.unique(table.pop(LABELS[name]), return_inverse=True)[1]
        return np.ascontiguousarray(table, np.float64), y
    X, y = load_svmlight_file(next(path for path in (folder / name, folder / f"{name}.gz") if path.exists()))
    return X.toarray(), (y > 0).astype(int)


def split(name, folder, scaled=True):
    """A stratified 80% for training: X_train, y_train, X_test, y_test."""
    X, y = load(name, folder)
    X_train, X_test, y_train, y_test = train_test_split(X, y, test_size=0.2, stratify=y, random_state=0)
    if scaled:
        scaler = StandardScaler().fit(X_train)
        X_train, X_test = scaler.transform(X_train), scaler.transform(X_test)
    return X_train, y_train, X_test, y_test
