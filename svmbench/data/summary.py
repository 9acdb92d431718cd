"""What the user is told about a data set, and the hash that identifies it."""

import hashlib
import json

import numpy as np

from svmbench.data.categories import spelling
from svmbench.data.dataset import Matrix, Schema
from svmbench.wording import listing, plural


def describe(schema: Schema, y: np.ndarray, n_fixed_test: int) -> list[str]:
    n_rows = len(y) - n_fixed_test
    sizes = np.bincount(y[:n_rows], minlength=len(schema.classes))
    classes = [f"{label} ({size:,})" for label, size in zip(schema.classes, sizes, strict=True)]
    lines = [
        plural(n_rows, "row") + (f", and {n_fixed_test:,} in the test file" if n_fixed_test else ""),
        f"{len(classes)} classes in '{schema.target}': {listing(classes, 30)}",
    ]
    if not schema.columns:
        held = ", kept sparse" if schema.sparse else ""
        return [*lines, f"{plural(schema.width, 'numeric feature')}, counted from {schema.index_base}{held}"]
    numeric = [column for column in schema.columns if column.categories is None]
    if numeric:
        lines.append(f"Numbers ({len(numeric):,}): {listing([column.name for column in numeric], 20)}")
    if gaps := [column.name for column in numeric if column.has_missing]:
        lines.append(f"Missing numbers are filled with each fold's mean: {listing(gaps)}")
    if categorical := [
        f"{column.name} ({plural(len(column.categories), 'value')}{' and missing' * column.has_missing})"
        for column in schema.columns
        if column.categories is not None
    ]:
        lines.append(f"Categories, one-hot encoded ({len(categorical):,}): {listing(categorical, 20)}")
    return lines


def fingerprint(schema: Schema, X: Matrix, y: np.ndarray, groups: np.ndarray | None, n_fixed_test: int) -> str:
    """The same for the same content, wherever and however it was saved."""
    columns = [(column.name.casefold(), column.categories) for column in schema.columns]
    classes = [spelling(label).casefold() for label in schema.classes]
    digest = hashlib.sha256(json.dumps([columns, classes, X.shape, n_fixed_test]).encode())
    integers = [y] if groups is None else [y, groups]
    if not isinstance(X, np.ndarray):
        X, integers = X.data, [*integers, X.indptr, X.indices]
    for array in integers:
        digest.update(array.astype("<i8").data)
    values = X.reshape(-1)
    for start in range(0, len(values), 2**16):
        block = values[start : start + 2**16]
        digest.update(np.where(np.isnan(block), np.nan, block + 0.0).astype("<f8").data)  # one NaN, and no -0
    return digest.hexdigest()
