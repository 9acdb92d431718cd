"""Cells as numbers, however their decimals, thousands, signs and gaps are written."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import islice

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from svmbench.data.limits import MAX_MAGNITUDE
from svmbench.data.table import HEAD_ROWS, Table
from svmbench.data.wording import list_option

ERROR_CELLS = ("#n/a", "#na", "#div/0!", "#value!", "#ref!", "#num!", "#name?", "#null!")
MISSING = frozenset(("", "?", "-", "--", "–", "—", ".", "\\n", "<na>", *ERROR_CELLS)) | frozenset(
    ("na", "n/a", "n.a.", "nan", "-nan", "null", "none", "nil", "missing")
)
MISSING_CELLS = pa.array({form for word in MISSING for form in (word, word.upper(), word.title())})
CURRENCIES = "$€£¥"


def _pattern(decimal: str, thousands: str) -> str:
    whole = rf"([1-9][0-9]{{0,2}}([{thousands} '’][0-9]{{3}})+|[0-9]+)"
    return rf"^[+-]?(({whole}([{decimal}][0-9]*)?|[{decimal}][0-9]+)(e[+-]?[0-9]+)?|inf|infinity)$"


NUMBER = {".": _pattern(".", ","), ",": _pattern(",", ".")}
MATCHES_NUMBER = {mark: re.compile(pattern).match for mark, pattern in NUMBER.items()}


@dataclass(frozen=True, eq=False)
class Numbers:
    values: np.ndarray  # NaN where a cell is missing or stray
    stray: np.ndarray  # cells that are neither a number nor missing


def shown_marks(cells: Iterable[str]) -> str:
    """The decimal mark that fits more cells; both if cells such as 1,234 fit either; else nothing."""
    marked = {cell.strip(f" %(){CURRENCIES}").lower() for cell in cells if "," in cell or "." in cell}
    point, comma = ([cell for cell in marked if fits(cell)] for fits in MATCHES_NUMBER.values())
    if len(point) != len(comma):
        return "." if len(point) > len(comma) else ","
    return ".," if any("," in cell for cell in comma) else ""


def decimal_mark(table: Table, in_training: str | None = None) -> str | None:
    """The mark that the first rows show, else the one that is safe to assume, else None."""
    shown = table.shown_marks
    if shown is None:
        texts = islice((column for column in table.columns.values() if _is_text(column)), HEAD_ROWS)
        shown = shown_marks(cell for column in texts for cell in column[:HEAD_ROWS].drop_null().to_pylist())
    if len(shown) == 1:
        return shown
    if table.delimiter in (None, ","):
        return "."
    if in_training == ",":
        return ","
    if shown:
        return None
    return in_training if table.delimiter == ";" else "."


def parse_numbers(table: Table, name: str, decimal: str | None) -> Numbers:
    column = table.columns[name]
    if pa.types.is_integer(column.type) or pa.types.is_floating(column.type):
        values = column.cast(pa.float64(), safe=False).to_numpy()
    else:
        values = _plain_numbers(table.text(name), decimal)
    if values is not None:
        return Numbers(values, np.zeros(len(values), dtype=bool))
    texts, positions = table.distinct(name)
    texts = pc.utf8_lower(pc.utf8_trim_whitespace(pc.utf8_normalize(texts, "NFKC")))
    present = ~_mask(pc.is_in(texts, MISSING_CELLS))
    texts = _without_ornaments(texts, present)
    values = _written_with(texts, decimal or ".")
    if decimal != ".":
        other = _written_with(texts, "." if decimal else ",")
        unread, unread_by_other = ((np.isnan(reading) & present).sum() for reading in (values, other))
        if unread_by_other < unread:
            values = other
        elif decimal is None and not unread and not unread_by_other and (differs := (values != other) & present).any():
            raise table.cell_error(
                name,
                differs[positions].argmax(),
                "could have a decimal mark or a thousands separator. Save the file with commas between "
                "cells, decimal points and no thousands separators, or as .xlsx.",
            )
    return Numbers(values[positions], (np.isnan(values) & present)[positions])


def checked_values(table: Table, name: str, numbers: Numbers, in_training: bool) -> np.ndarray:
    """The values of a column that has to be numeric."""
    drop = f", or leave the column out with {list_option('drop', name)}" if in_training else ""
    if numbers.stray.any():
        categorical = f", take the column as categories with {list_option('categorical', name)}"
        raise table.cell_error(
            name,
            numbers.stray.argmax(),
            f"is not a number, in a column of numbers ({numbers.stray.sum():,} of {len(table):,} cells are "
            f"not). Correct or empty such cells{categorical if in_training else ''}{drop}.",
        )
    if (too_large := np.abs(numbers.values) > MAX_MAGNITUDE).any():
        problem = f"is infinite or too large to scale. Correct or empty the cell{drop}."
        raise table.cell_error(name, too_large.argmax(), problem)
    return numbers.values


def _is_text(column: pa.ChunkedArray) -> bool:
    return pa.types.is_string(column.type) or pa.types.is_large_string(column.type)


def _mask(booleans: pa.Array) -> np.ndarray:
    return booleans.to_numpy(zero_copy_only=False)


def _plain_numbers(texts: pa.ChunkedArray, decimal: str | None) -> np.ndarray | None:
    """The quick reading of a column that holds only bare numbers and gaps, or None for any other."""
    if decimal != "." and pc.any(pc.match_substring(texts, ".")).as_py():
        return None
    if decimal == ",":
        texts = pc.replace_substring(texts, ",", ".")
    values = _cast(texts)
    return _cast(pc.ascii_trim_whitespace(texts)) if values is None else values


def _cast(texts: pa.ChunkedArray) -> np.ndarray | None:
    if pc.any(missing := pc.is_in(texts, MISSING_CELLS)).as_py():
        texts = pc.if_else(missing, None, texts)
    try:
        texts[:HEAD_ROWS].cast(pa.float64())  # a cast goes on after a failure, slowly, so try a few first
        return texts.cast(pa.float64()).to_numpy()
    except pa.ArrowInvalid:
        return None


def _without_ornaments(texts: pa.Array, present: np.ndarray) -> pa.Array:
    """Mixed currencies, and percentages among bare numbers, are left as they are and so count as stray."""
    for symbol in CURRENCIES:
        if pc.any(pc.match_substring(texts, symbol)).as_py():
            texts = pc.replace_substring_regex(texts, f"^([-(]?)[{symbol}] ?| ?[{symbol}]$", r"\1")
            break
    if _mask(pc.ends_with(texts, "%"))[present].all():
        texts = pc.replace_substring_regex(texts, " ?%$", "e-2")
    return pc.replace_substring_regex(texts, r"^\((.+)\)$|^(.+)-$|^−(.+)$", r"-\1\2\3")


def _written_with(texts: pa.Array, decimal: str) -> np.ndarray:
    texts = pc.if_else(pc.match_substring_regex(texts, NUMBER[decimal]), texts, None)
    texts = pc.replace_substring_regex(texts, "[, '’]" if decimal == "." else "[. '’]", "")
    return pc.replace_substring(texts, ",", ".").cast(pa.float64()).to_numpy(zero_copy_only=False)
