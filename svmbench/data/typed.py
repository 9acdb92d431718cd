"""Formats whose columns carry their own types: Parquet, ARFF and pandas' frames."""

import re
from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet

# scikit-learn's maintained copy of liac-arff. SciPy's reader has no strings, sparse rows or non-ASCII values.
from sklearn.externals import _arff

from svmbench.data.limits import check_memory
from svmbench.data.table import Table, named_columns
from svmbench.errors import UserError

ATTRIBUTE = r"""(?im)^([ \t]*@attribute\s+(?:'[^']*'|"[^"]*"|\S+)\s+)"""


def read_parquet(source: str, data: bytes) -> Table:
    try:
        file = pyarrow.parquet.ParquetFile(pa.BufferReader(data))
        check_memory(source, 16 * file.metadata.num_rows * file.metadata.num_columns)
        table = file.read()
    except (pa.ArrowException, OSError) as error:
        raise UserError(f"{source} cannot be read as Parquet ({error}). Export it again.") from error
    # Arrow restores categories that are text. Those that are numbers are marked only in pandas' own record.
    described = (table.schema.pandas_metadata or {}).get("columns", ())
    nominal = {column["name"] for column in described if column["pandas_type"] == "categorical"}
    columns = (table[i].dictionary_encode() if n in nominal else table[i] for i, n in enumerate(table.column_names))
    return _table(source, "Parquet", table.column_names, columns, len(table))


def read_arff(source: str, data: bytes, encoding: str) -> Table:
    # The library has no dates, and cuts the decimals off an "integer", which to Weka is any number.
    text = re.sub(ATTRIBUTE + r"date\b.*", r"\1string", data.decode())
    text = re.sub(ATTRIBUTE + r"integer\b.*", r"\1numeric", text)
    try:
        arff = _arff.loads(text, return_type=_arff.DENSE_GEN)
    except (_arff.ArffException, ValueError) as error:
        raise UserError(f"{source} has no valid ARFF header: {error} Correct it, or export it again.") from error
    names, kinds = zip(*arff["attributes"], strict=True)
    check_memory(source, 32 * len(names) * text.count("\n"))
    rows = []
    try:
        for row in arff["data"]:
            rows.append(row)
    except (_arff.ArffException, ValueError) as error:
        # Read row by row, the library does not know the line that its message has a place for.
        cause = re.sub(r",? (at|in) line %d", "", getattr(error, "message", None) or str(error))
        raise UserError(f"{source}, row {len(rows) + 1} below @data: {cause} Correct the row.") from None
    columns = []
    for position, kind in enumerate(kinds):
        cells = [row[position] for row in rows]
        column = pa.array(cells, pa.float64() if kind in ("NUMERIC", "REAL") else pa.string())
        columns.append(column.dictionary_encode() if isinstance(kind, list) else column)
    return _table(source, f"{encoding} ARFF", names, columns, len(rows))


def table_from_frame(source: str, form: str, frame: pd.DataFrame) -> Table:
    # A column of Python objects may mix types, which Arrow refuses.
    columns = (pa.array(c.astype("string") if c.dtype == object else c) for _, c in frame.items())
    return _table(source, form, list(frame.columns), columns, len(frame))


def _table(source: str, form: str, names: Iterable[Any], columns: Iterable[Any], n_rows: int) -> Table:
    named = named_columns(source, names, columns)
    nominal = frozenset(name for name, column in named.items() if pa.types.is_dictionary(column.type))
    for name, column in named.items():
        if name in nominal:
            column = column.cast(column.type.value_type)
        named[name] = column if isinstance(column, pa.ChunkedArray) else pa.chunked_array([column])
    return Table(source, form, named, np.arange(n_rows) + 1, nominal=nominal)
