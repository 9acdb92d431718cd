"""Rows that were not trained on, read into the columns of a schema."""

from collections import Counter
from collections.abc import Sequence

import numpy as np
import pandas as pd
from scipy.sparse import csr_matrix, issparse

from svmbench.data.categories import category_codes
from svmbench.data.columns import side_by_side
from svmbench.data.dataset import Matrix, Schema
from svmbench.data.files import read_file
from svmbench.data.libsvm import IndexedRows, align
from svmbench.data.limits import MAX_MAGNITUDE
from svmbench.data.numerals import checked_values, decimal_mark, parse_numbers
from svmbench.data.table import Table
from svmbench.data.typed import table_from_frame
from svmbench.data.wording import listing
from svmbench.errors import UserError
from svmbench.wording import plural

INPUT = "The input"


def read_new_rows(
    path: str, schema: Schema, encoding: str | None = None, keep: Sequence[str] = ()
) -> tuple[Matrix, dict[str, list[str]]]:
    """A file's rows in their order, and the text of its `keep` columns."""
    rows = read_file(path, encoding, [*(column.name for column in schema.columns), *keep])
    table = rows.labels if isinstance(rows, IndexedRows) else rows
    kept = {name: table.text(table.require(name, "to keep")).to_pylist() for name in keep}
    return in_schema(rows, schema), kept


def rows_from_frame(frame: pd.DataFrame | np.ndarray | csr_matrix, schema: Schema) -> Matrix:
    """Columns are matched by name, or by position if they have no names."""
    if isinstance(frame, pd.DataFrame) and not frame.columns.equals(pd.RangeIndex(frame.shape[1])):
        return in_schema(table_from_frame(INPUT, "a data frame", frame), schema)
    if np.ndim(frame) != 2 or frame.shape[1] != schema.width:
        raise UserError(f"{INPUT} has shape {frame.shape}. The model takes rows of {plural(schema.width, 'value')}.")
    if schema.sparse:
        return _finite(csr_matrix(frame, dtype=np.float64))
    cells = csr_matrix(frame).toarray() if issparse(frame) else frame
    return rows_from_frame(pd.DataFrame(cells).set_axis(schema.names, axis=1), schema)


def in_schema(rows: Table | IndexedRows, schema: Schema) -> Matrix:
    if isinstance(rows, IndexedRows):
        if schema.columns:
            raise UserError(
                f"{rows.labels.source} is in LIBSVM's format, but the training data is a table. "
                f"Give a table with the columns {listing(schema.names)}."
            )
        return align(rows, schema)
    names = _matched_names(rows, schema)
    decimal = decimal_mark(rows, schema.decimal)
    categorical = set(schema.categorical)
    X = side_by_side(
        [
            category_codes(rows, name, schema.columns[position])
            if position in categorical
            else checked_values(rows, name, parse_numbers(rows, name, decimal), in_training=False)
            for position, name in enumerate(names)
        ]
    )
    return _finite(csr_matrix(X)) if schema.sparse else X


def _matched_names(table: Table, schema: Schema) -> list[str]:
    wanted = schema.names
    found = [table.find(name) for name in wanted]
    claims = Counter(found)  # a file's only column x stands in for X, unless the model also has an x
    missing = [w for w, f in zip(wanted, found, strict=True) if f is None or (f != w and claims[f] > 1)]
    if missing:
        cure = "Add or rename them." if schema.columns else "Give the rows in LIBSVM's format, as in training."
        raise UserError(
            f"{table.source} lacks {plural(len(missing), 'column')} of the training data: "
            f"{listing(missing, 30)}. {cure} {table.contents()}"
        )
    return [name for name in found if name]


def _finite(X: csr_matrix) -> csr_matrix:
    if not (np.abs(X.data) <= MAX_MAGNITUDE).all():
        raise UserError(f"{INPUT} has missing or infinite values, which a sparse model cannot take. Fill them.")
    return X
