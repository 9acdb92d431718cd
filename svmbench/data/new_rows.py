"""Rows that were not trained on, read into the columns of a schema."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.sparse import csr_matrix, issparse

from svmbench.data.categories import category_codes
from svmbench.data.columns import side_by_side
from svmbench.data.dataset import UNSEEN, Column, Matrix, Schema
from svmbench.data.files import read_file
from svmbench.data.libsvm import IndexedRows, align
from svmbench.data.limits import MAX_MAGNITUDE
from svmbench.data.numerals import checked_numbers, decimal_mark, parse_numbers
from svmbench.data.table import Table
from svmbench.data.typed import table_from_frame
from svmbench.errors import UserError
from svmbench.wording import listing, plural

INPUT = "The input"


class NewRows(NamedTuple):
    X: Matrix  # in the file's order
    kept: dict[str, list[str]]  # the text of the columns to pass through
    notes: list[str]


def read_new_rows(path: str, schema: Schema, encoding: str | None = None, keep: Sequence[str] = ()) -> NewRows:
    rows = read_file(path, encoding, [*(column.name for column in schema.columns), *keep], schema.encoding)
    table = rows.labels if isinstance(rows, IndexedRows) else rows
    kept = {name: table.text(table.require(name, "to keep")).to_pylist() for name in keep}
    X, notes = in_schema(rows, schema), [*table.notes]
    if schema.columns and (n_blank := int(np.ptp(table.row_numbers)) + 1 - len(table)):
        notes.append(f"No prediction is made for {plural(n_blank, 'blank row')} among the others.")
    return NewRows(X, kept, notes + unseen_values(table, schema, X))


def unseen_values(table: Table, schema: Schema, X: Matrix) -> list[str]:
    """A line for each column with categories that the training file lacks."""
    lines = []
    for position in schema.categorical:
        if len(rows := np.flatnonzero(X[:, position] == UNSEEN)):
            name = table.require(schema.columns[position].name, "a feature")
            values = listing(table.text(name).take(rows).unique().to_pylist(), 5)
            lines.append(
                f"{table.source}: in {plural(len(rows), 'row')}, '{name}' has a value not seen in training: {values}"
            )
    return lines


def rows_from_frame(frame: pd.DataFrame | np.ndarray | csr_matrix, schema: Schema) -> Matrix:
    """Columns are matched by name, or by position if they have no names."""
    if np.shape(frame)[:1] == (0,):
        raise UserError(f"{INPUT} has no rows.")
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
    columns = dict(zip(names, schema.columns or map(Column, names), strict=True))
    decimal = decimal_mark(rows, (name for name in names if columns[name].categories is None), schema.decimal)
    X = side_by_side([_values(rows, name, column, decimal) for name, column in columns.items()])
    return _finite(csr_matrix(X)) if schema.sparse else X


def _values(table: Table, name: str, column: Column, decimal: str | None) -> np.ndarray:
    if column.categories is not None:
        return category_codes(table, name, column)
    numbers = checked_numbers(table, name, parse_numbers(table, name, decimal), in_training=False)
    # A workbook holds 45% as 0.45, so a bare number may be a share. A bare 45 is hardly one.
    bare, written = (column, numbers) if numbers.percent else (numbers, column)
    if written.percent and not bare.percent and bare.largest > max(2, 10 * written.largest):
        cure = (
            "has a % sign, and the training column had none"
            if numbers.percent
            else "lacks the training column's % sign"
        )
        raise table.cell_error(name, np.nanargmax(np.abs(numbers.values)), f"{cure}. Write the two in one way.")
    return numbers.values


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
