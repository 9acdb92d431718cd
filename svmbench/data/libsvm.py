"""LIBSVM's and SVMlight's format: a label, then index:value pairs."""

import io
import re
from dataclasses import dataclass
from itertools import islice

import numpy as np
import pyarrow as pa
from scipy.sparse import csr_matrix
from sklearn.datasets import load_svmlight_file

from svmbench.data.dataset import Matrix, Schema
from svmbench.data.limits import MAX_MAGNITUDE, check_memory
from svmbench.data.table import HEAD_ROWS, Table
from svmbench.errors import UserError

LABEL = "label"
FIRST_WORD = re.compile(rb"\s*([^\s#]+)")
STARTS_WITH_PAIR = re.compile(rb"\s*([^\s:;]+\s+)?(qid:\d+\s+)?\d+:[^\s:]+(\s|$)")


@dataclass(frozen=True, eq=False)
class IndexedRows:
    """Column j of X is the file's index j, whether the file counts from 0 or from 1."""

    X: csr_matrix
    labels: Table

    def row_holding(self, stored: np.ndarray) -> str:
        """Where in the file the first marked one of X's stored values is."""
        row = np.searchsorted(self.X.indptr, stored.argmax(), side="right") - 1
        return f"{self.labels.source}, row {self.labels.row_numbers[row]}"


def is_libsvm(data: bytes) -> bool:
    """Whether the first line that is more than a number goes on with a pair. A header does not."""
    for line in islice(io.BytesIO(data), 100 * HEAD_ROWS):
        content = line.partition(b"#")[0].strip()
        if not re.fullmatch(rb"[-+\d.]*", content):
            return bool(STARTS_WITH_PAIR.match(content))
    return False


def read_libsvm(source: str, data: bytes, encoding: str) -> IndexedRows:
    # The library gives labels as floats. They are taken from the text, so that +1 stays +1.
    lines = io.BytesIO(data).readlines()
    words = {n: match[1].decode() for n, line in enumerate(lines, 1) if (match := FIRST_WORD.match(line))}
    for number, word in words.items():
        if ":" in word:  # rows to predict need no label
            lines[number - 1], words[number] = b"0 " + lines[number - 1], ""
    columns = {LABEL: pa.chunked_array([list(words.values())], pa.string())}
    labels = Table(source, f"{encoding} text in LIBSVM's format", columns, np.array(list(words)))
    rows = IndexedRows(_parse(source, lines, 1), labels)
    if (too_large := np.abs(rows.X.data) > MAX_MAGNITUDE).any():
        raise UserError(
            f"{rows.row_holding(too_large)}, feature {rows.X.indices[too_large.argmax()]}: the value is "
            "infinite or too large to scale. Replace it with an ordinary number."
        )
    return rows


def _parse(source: str, lines: list[bytes], first_number: int) -> csr_matrix:
    try:
        return csr_matrix(load_svmlight_file(io.BytesIO(b"".join(lines)), zero_based=True)[0])
    except (ValueError, OverflowError) as error:
        if len(lines) > 1:  # the library does not say where, so halve the lines until one is left
            half = len(lines) // 2
            _parse(source, lines[:half], first_number)
            _parse(source, lines[half:], first_number + half)
        raise UserError(
            f"{source}, row {first_number}: {error}. A row is one numeric label, then index:value pairs "
            "with rising indices."
        ) from None


def align(rows: IndexedRows, schema: Schema) -> Matrix:
    """The rows in the schema's columns. Features beyond those were zero in training, and are left out."""
    if schema.index_base == 1 and (zero := rows.X.indices == 0).any():
        raise UserError(
            f"{rows.row_holding(zero)}: it has a feature 0, but the training file counts features from 1. "
            "Write both files with the same first index."
        )
    X = rows.X.copy()
    X.resize(X.shape[0], schema.index_base + schema.width)
    X = X[:, schema.index_base :]
    if not schema.sparse:
        check_memory(rows.labels.source, 8 * X.shape[0] * X.shape[1])
        return X.toarray()
    if (missing := np.isnan(rows.X.data)).any():
        raise UserError(
            f"{rows.row_holding(missing)}: a value is NaN, and sparse data is not imputed. "
            "Give it a number, or remove the pair to make it zero."
        )
    X.eliminate_zeros()
    return X
