"""Cells as numbers, however their decimals, thousands, signs and gaps are written."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from itertools import islice

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from svmbench.data.limits import MAX_MAGNITUDE
from svmbench.data.table import HEAD_ROWS, Table, is_text
from svmbench.wording import list_option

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
    percent: bool = False

    @cached_property
    def largest(self) -> float:
        return float(max(np.fmax.reduce(self.values, initial=0), -np.fmin.reduce(self.values, initial=0)))


def shown_marks(cells: Iterable[str]) -> str:
    """The decimal mark that fits more cells; both if cells such as 1,234 fit either; else nothing."""
    marked = {cell.strip(f" %(){CURRENCIES}").lower() for cell in cells if "," in cell or "." in cell}
    point, comma = ([cell for cell in marked if fits(cell)] for fits in MATCHES_NUMBER.values())
    if len(point) != len(comma):
        return "." if len(point) > len(comma) else ","
    return ".," if any("," in cell for cell in comma) else ""


def decimal_mark(table: Table, names: Iterable[str], in_training: str | None = None) -> str | None:
    """The mark that the first rows of these columns show, else the one that is safe to assume, else None."""
    shown = table.shown_marks
    if shown is None:
        texts = islice(filter(is_text, (table.columns[name] for name in names)), HEAD_ROWS)
        shown = shown_marks(cell for column in texts for cell in column[:HEAD_ROWS].drop_null().to_pylist())
    if len(shown) == 1:
        return shown
    if table.delimiter and in_training == ",":
        return ","
    if table.delimiter in (None, ","):
        return "."
    if shown:
        return None
    return in_training if table.delimiter == ";" else "."


def parse_numbers(table: Table, name: str, decimal: str | None) -> Numbers:
    column = table.columns[name]
    if pa.types.is_duration(column.type):
        column = column.cast(pa.int64())
    if pa.types.is_integer(column.type) or pa.types.is_floating(column.type):
        values = column.cast(pa.float64(), safe=False).to_numpy()
    else:
        values = _plain_numbers(table.text(name), decimal)
    if values is not None:
        return Numbers(values, np.zeros(len(values), dtype=bool))
    texts, positions = table.distinct(name)
    texts = pc.utf8_lower(pc.utf8_trim_whitespace(pc.utf8_normalize(texts, "NFKC")))
    present = ~_mask(pc.is_in(texts, MISSING_CELLS))
    percent = bool(present.any() and _mask(pc.ends_with(texts, "%"))[present].all())
    texts = _without_ornaments(texts, percent)
    values = _written_with(texts, decimal or ".")
    if decimal != ".":
        other = _written_with(texts, "." if decimal else ",")
        unread, unread_by_other = ((np.isnan(reading) & present).sum() for reading in (values, other))
        # Between commas a point is far more often the decimal mark, so another column's "3,5" settles nothing.
        doubtful = decimal is None or (table.delimiter == "," and not pc.any(pc.match_substring(texts, ",")).as_py())
        if unread_by_other < unread:
            values = other
        elif doubtful and not unread and not unread_by_other and (differs := (values != other) & present).any():
            raise table.cell_error(
                name,
                differs[positions].argmax(),
                "could have a decimal mark or a thousands separator. Save the file with commas between "
                "cells, decimal points and no thousands separators, or as .xlsx."
                + ' If cells such as "3,5" are not numbers, list their column in dataset.categorical.'
                * bool(decimal),
            )
    return Numbers(values[positions], (np.isnan(values) & present)[positions], percent)


def checked_numbers(table: Table, name: str, numbers: Numbers, in_training: bool) -> Numbers:
    """For a column that has to be numeric."""
    drop = f", or leave the column out with {list_option('drop', name)}" if in_training else ""
    if numbers.stray.any():
        categorical = f", take the column as categories with {list_option('categorical', name)}"
        raise table.cell_error(
            name,
            numbers.stray.argmax(),
            f"is not a number that can be read ({numbers.stray.sum():,} of {len(table):,} cells are not). A column "
            "of numbers takes no words or units, one currency, and % in all of its cells or none. "
            f"Correct or empty such cells{categorical if in_training else ''}{drop}.",
        )
    if numbers.largest > MAX_MAGNITUDE:
        problem = f"is infinite or too large to scale. Correct or empty the cell{drop}."
        raise table.cell_error(name, np.nanargmax(np.abs(numbers.values)), problem)
    return numbers


def _mask(booleans: pa.Array) -> np.ndarray:
    return booleans.to_numpy(zero_copy_only=False)


def _plain_numbers(texts: pa.ChunkedArray, decimal: str | None) -> np.ndarray | None:
    """The quick reading of a column that holds only bare numbers and gaps, or None for any other."""
    if len(texts) > 10 * HEAD_ROWS and _plain_numbers(texts[:HEAD_ROWS], decimal) is None:
        return None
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
        return texts.cast(pa.float64()).to_numpy()
    except pa.ArrowInvalid:
        return None


def _without_ornaments(texts: pa.Array, percent: bool) -> pa.Array:
    """Mixed currencies, and percentages among bare numbers, are left as they are and so count as stray."""
    for symbol in CURRENCIES:
        if pc.any(pc.match_substring(texts, symbol)).as_py():
            texts = pc.replace_substring_regex(texts, f"^([-(]?)[{symbol}] ?| ?[{symbol}]$", r"\1")
            break
    if percent:
        texts = pc.replace_substring_regex(texts, " ?%$", "e-2")
    return pc.replace_substring_regex(texts, r"^\((.+)\)$|^(.+)-$|^−(.+)$", r"-\1\2\3")


def _written_with(texts: pa.Array, decimal: str) -> np.ndarray:
    texts = pc.if_else(pc.match_substring_regex(texts, NUMBER[decimal]), texts, None)
    texts = pc.replace_substring_regex(texts, "[, '’]" if decimal == "." else "[. '’]", "")
    return pc.replace_substring(texts, ",", ".").cast(pa.float64()).to_numpy(zero_copy_only=False)
