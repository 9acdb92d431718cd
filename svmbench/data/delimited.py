"""CSV and its relatives. Cells that are not plainly numbers stay text, to be judged column by column."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice

import numpy as np
import pyarrow as pa
import pyarrow.csv

from svmbench.data.limits import MEMORY_PER_TEXT_COLUMN, check_memory
from svmbench.data.numerals import MISSING, MISSING_CELLS, shown_marks
from svmbench.data.table import HEAD_ROWS, NumberedRow, Table, find_header, folded, table_below_header, text_columns
from svmbench.errors import UserError
from svmbench.wording import plural

# Where two fit equally well, the earlier one is less likely to be part of a cell.
DELIMITERS = {"\t": "tabs", ";": "semicolons", "|": "bars", ",": "commas", " ": "spaces"}
LEAST_HEAD_ROWS, HEAD_CELLS = 12, 50_000  # a very wide file is judged by fewer rows


def read_delimited(source: str, data: bytes, encoding: str, expected: Sequence[str]) -> Table:
    """`data` is UTF-8 with line feeds, and `expected` holds names that the header should have."""
    csv.field_size_limit(2**31 - 1)
    delimiter = _delimiter(data, expected)
    head = _head(data, delimiter)
    n_top = find_header(source, head, expected) + 1
    header = head[n_top - 1]
    body = [row for row in head[n_top:] if any(row)]
    if len(header) > 1 and body and _has_row_names(header, body):
        header = ["", *header]
    while len(header) > 1 and not header[-1].strip() and not any(any(r[len(header) - 1 :]) for r in body):
        header = header[:-1]
    check_memory(source, MEMORY_PER_TEXT_COLUMN * len(header))
    top = [*head[: n_top - 1], header]
    marks = shown_marks(cell for row in body for cell in row[:HEAD_ROWS])
    decimal = _certain_mark(marks, delimiter)
    numeric = _plainly_numeric(header, body, decimal, expected) if decimal else set()
    columns, row_numbers = (
        (numeric and _read_regular(data, delimiter, top, numeric, decimal))
        or _read_regular(data, delimiter, top, set(), decimal)
        or text_columns(_checked(source, data, delimiter, top), len(header))
    )
    form = f"{encoding} text separated by {DELIMITERS[delimiter]}"
    return table_below_header(source, form, top, columns, row_numbers, delimiter, marks if decimal else None)


def _certain_mark(marks: str, delimiter: str) -> str | None:
    """The decimal mark to use while reading, if no column's role could put it in doubt."""
    if delimiter == ",":
        return None if marks == "," else "."
    return marks if len(marks) == 1 else None


def _has_row_names(header: list[str], body: list[list[str]]) -> bool:
    """R's write.table has no heading over them, and they never repeat."""
    return all(len(row) == len(header) + 1 and row[-1] for row in body) and len({row[0] for row in body}) == len(body)


def _plainly_numeric(header: list[str], body: list[list[str]], decimal: str, expected: Sequence[str]) -> set[int]:
    """Columns that start with bare numbers. Parsing these while reading halves the time and the memory."""
    bare = re.compile(rf"-?[0-9]+([{decimal}][0-9]+)?([eE][+-]?[0-9]+)?").fullmatch
    kept_as_text = set(map(folded, expected))
    return {
        position
        for position, (name, cells) in enumerate(zip(header, zip(*body, strict=False), strict=False))
        if folded(name) not in kept_as_text and all(bare(cell) or cell.lower() in MISSING for cell in cells)
    }


def _rows(data: bytes, delimiter: str, strict: bool = False) -> Iterator[list[str]]:
    lines: Iterable[str] = map(bytes.decode, io.BytesIO(data))
    lines = (line.rstrip(" \n") + "\n" for line in lines)
    if delimiter == " ":
        lines = map(str.strip, lines)
    return csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=strict)


def _head(data: bytes, delimiter: str) -> list[list[str]]:
    rows = _rows(data, delimiter)
    head = list(islice(rows, LEAST_HEAD_ROWS))
    width = max(map(len, head), default=1) or 1
    return [*head, *islice(rows, min(HEAD_ROWS - LEAST_HEAD_ROWS, HEAD_CELLS // width))]


def _delimiter(data: bytes, expected: Sequence[str]) -> str:
    """The one that cuts most rows into the same number of cells. csv.Sniffer is misled by decimal commas."""
    sample = b"".join(islice(io.BytesIO(data), HEAD_ROWS))

    def fit(delimiter: str) -> int:
        widths = Counter(len(row) for row in _head(sample, delimiter) if any(row))
        width, n_rows = max(widths.items(), key=lambda pair: (pair[1], pair[0]), default=(1, 0))
        if width == 1:
            return 0
        # A separator after the last cell, or row names, can leave the header one cell short.
        return n_rows + (widths[width - 1] == 1 and width > 2 and delimiter != ",")

    fits = {delimiter: fit(delimiter) for delimiter in DELIMITERS if delimiter != " "}
    best = max(fits, key=lambda delimiter: fits[delimiter])
    if fits[best]:
        return best
    one_column = len(expected) and sample.decode().partition("\n")[0].strip(' "') in expected
    return " " if fit(" ") and not one_column else ","


def _read_regular(
    data: bytes, delimiter: str, top: list[list[str]], numeric: set[int], decimal: str | None
) -> tuple[list[pa.ChunkedArray], np.ndarray] | None:
    """Arrow's quick reading of a file with one full row per line, or None for any other file."""
    if delimiter == " " or _has_space_before_quote(data, delimiter):
        return None
    n_lines = len(top) + sum(cell.count("\n") for row in top for cell in row)
    types = {str(i): pa.float64() if i in numeric else pa.string() for i in range(len(top[-1]))}
    try:
        table = pyarrow.csv.read_csv(
            pa.BufferReader(data),
            pyarrow.csv.ReadOptions(column_names=list(types), skip_rows=n_lines, block_size=2**22),
            pyarrow.csv.ParseOptions(delimiter=delimiter, ignore_empty_lines=False),
            pyarrow.csv.ConvertOptions(
                column_types=types, null_values=MISSING_CELLS.to_pylist(), decimal_point=decimal or "."
            ),
        )
    except pa.ArrowInvalid:
        return None
    # Arrow lets a quote that is never closed swallow the lines below it.
    if n_lines + len(table) != data.count(b"\n") + (not data.endswith(b"\n")):
        return None
    return table.columns, np.arange(len(table)) + len(top) + 1


def _has_space_before_quote(data: bytes, delimiter: str) -> bool:
    """Arrow would keep such quotes as part of the cell."""
    end = data.rfind(b'"') + 1  # often in the header, which saves the search
    return bool(re.compile(re.escape(delimiter.encode()) + b' +"').search(data, 0, end))


def _checked(source: str, data: bytes, delimiter: str, top: list[list[str]]) -> Iterator[NumberedRow]:
    number = n_top = len(top)
    width = len(top[-1])
    rows = islice(_rows(data, delimiter, strict=True), n_top, None)
    try:
        for number, row in enumerate(rows, n_top + 1):
            if not any(map(str.strip, row)):
                continue
            if len(row) < width or any(map(str.strip, row[width:])):
                raise UserError(
                    f"{source}, row {number}: it has {plural(len(row), 'cell')}, and the header (row {n_top}) "
                    f"has {width}. Complete or delete the row, and quote cells that hold a separator."
                )
            yield number, row[:width]
    except csv.Error as error:
        raise UserError(
            f'{source}, row {number + 1}: a quotation mark (") is not closed where its cell ends. '
            "Close it, or remove it."
        ) from error
