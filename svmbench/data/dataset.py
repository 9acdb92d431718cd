"""A labelled data set, and the schema by which more rows of its kind are read."""

import re
from dataclasses import asdict, dataclass
from functools import cached_property
from typing import Any, Self, TypeAlias

import numpy as np
from scipy.sparse import csr_matrix

Matrix: TypeAlias = np.ndarray | csr_matrix

UNSEEN = -1  # the code of a category that the training file does not hold


@dataclass(frozen=True)
class Column:
    """One input column. A categorical one is held in X as positions in `categories`."""

    name: str
    categories: tuple[str, ...] | None = None
    has_missing: bool = False
    percent: bool = False  # whether its numbers were written with %
    largest: float = 0.0  # in size, among its numbers


@dataclass(frozen=True)
class Schema:
    """The inputs: a table's named `columns`, or `n_indexed` numbers counted from `index_base`."""

    target: str
    classes: tuple[str, ...]
    columns: tuple[Column, ...] = ()
    n_indexed: int = 0
    index_base: int = 1
    sparse: bool = False  # whether X is CSR
    decimal: str | None = None  # the training file's mark, for a new file that does not show its own
    encoding: str | None = None  # the training file's, unless it was UTF-8: a few new rows are too few to tell

    @property
    def width(self) -> int:
        return len(self.columns) or self.n_indexed

    @property
    def names(self) -> list[str]:
        """The input columns in X's order. Indexed ones are named by their index."""
        if self.columns:
            return [column.name for column in self.columns]
        return [str(index + self.index_base) for index in range(self.n_indexed)]

    @property
    def has_integer_labels(self) -> bool:
        return all(re.fullmatch(r"0|-?[1-9][0-9]{0,17}", label) for label in self.classes)

    @cached_property
    def categorical(self) -> tuple[int, ...]:
        """The positions in X of the categorical columns. All others are numeric."""
        return tuple(i for i, column in enumerate(self.columns) if column.categories is not None)

    @property
    def n_encoded_features(self) -> int:
        """The width after one-hot encoding, where a missing value is a category of its own."""
        return self.n_indexed + sum(
            1 if column.categories is None else len(column.categories) + column.has_missing for column in self.columns
        )

    def to_json(self) -> dict[str, Any]:
        return asdict(self)

    @classmethod
    def from_json(cls, saved: dict[str, Any]) -> Self:
        columns = tuple(
            Column(**{**c, "categories": None if c["categories"] is None else tuple(c["categories"])})
            for c in saved["columns"]
        )
        return cls(**{**saved, "classes": tuple(saved["classes"]), "columns": columns})


@dataclass(frozen=True, eq=False)
class Dataset:
    """Rows as read: not yet imputed, scaled or encoded. A test file's rows are the last `n_fixed_test`."""

    name: str
    X: Matrix  # float64, with NaN for a missing value
    y: np.ndarray  # positions in schema.classes
    groups: np.ndarray | None
    n_fixed_test: int
    schema: Schema
    summary: tuple[str, ...]
    fingerprint: str
    positive: int = 1  # of two classes, the one that scorers such as recall are about

    @property
    def n_encoded_features(self) -> int:
        return self.schema.n_encoded_features
