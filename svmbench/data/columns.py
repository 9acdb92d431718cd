"""What each column of a training table is: numbers, categories, or something not to learn from."""

import re
from collections.abc import Collection, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from svmbench.data.categories import categorical_column, category_codes
from svmbench.data.dataset import Column
from svmbench.data.limits import BLOCK_ROWS, check_memory
from svmbench.data.numerals import MISSING_CELLS, Numbers, checked_values, parse_numbers
from svmbench.data.table import UNNAMED, Table
from svmbench.data.wording import list_option, listing
from svmbench.errors import UserError

FEW = 10  # this many different values can always be categories
EMPTY, NESTED = UNUSABLE = ("empty", "lists or binary data")
ID_NAME = re.compile(
    r"(^| )(id|uuid|guid|zip|zip ?code|post ?code|phone)$|^id |(編號|编号|序號|序号|學號|学号)$"
    r"|^(#|s ?no|sl no|nr)$"
    r"|^(idx|index|row|row ?(names?|no|num|number|id)|(user|customer|patient)id)$"
)
DATE_NAME = re.compile(r"(^| )(date|datetime|timestamp)( |$)|ed (at|on)$|日期")
MONTH = "(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*"
DATE = (
    r"^(\d{4}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.]\d\d?[-/.](\d\d|\d{4}))([ t,].*)?$|^(19|20)\d\d[-/]\d\d$"
    rf"|^\d{{2,4}}年\d\d?月|^\d\d?:\d\d(:[\d.]+)?( ?[ap]m)?$"
    rf"|^\d\d?[-. ]+{MONTH}[-,. ]+\d\d|^{MONTH}[-. ]+\d+,? \d{{4}}"
)
QUANTITY = r"^([$€£¥<>~]|[a-z]{1,2}\$)? ?[+-]?\d[\d.,]* ?[^\d]{0,6}$"


@dataclass(frozen=True, eq=False)
class Features:
    X: np.ndarray
    columns: tuple[Column, ...]
    summary: list[str]


def read_features(table: Table, names: Sequence[str], categorical: Collection[str], decimal: str | None) -> Features:
    check_memory(table.source, 16 * len(table) * len(names))

    def read(name: str) -> tuple[Column, np.ndarray] | str:
        found = None if name in categorical else _examine(table, name, decimal)
        if found is None:
            column = categorical_column(table, name)
            return column, category_codes(table, name, column)
        return found if isinstance(found, str) else (Column(name, has_missing=bool(np.isnan(found).any())), found)

    with ThreadPoolExecutor(pa.cpu_count()) as pool:  # Arrow parses without the interpreter's lock
        outcomes = list((pool.map if len(table) > BLOCK_ROWS else map)(read, names))
    columns = [outcome[0] for outcome in outcomes if not isinstance(outcome, str)]
    values = [outcome[1] for outcome in outcomes if not isinstance(outcome, str)]
    left_out: dict[str, list[str]] = {}
    for name, outcome in zip(names, outcomes, strict=True):
        if isinstance(outcome, str):
            left_out.setdefault(outcome, []).append(name)
    lines = [f"Left out as {reason}: {listing(unused)}" for reason, unused in left_out.items()]
    if not columns:
        raise UserError(
            " ".join([f"{table.source} has no column to learn from.", *(f"{line}." for line in lines)])
            + " Add measurements, or take a column as categories with dataset.categorical=[name]."
        )
    if reusable := [n for reason, unused in left_out.items() if reason not in UNUSABLE for n in unused]:
        lines.append(f"To use such a column as categories: {list_option('categorical', reusable[0])}")
    return Features(side_by_side(values), tuple(columns), lines)


def side_by_side(columns: Sequence[np.ndarray]) -> np.ndarray:
    """np.column_stack, in blocks of rows that stay in the processor's cache."""
    X = np.empty((len(columns[0]), len(columns)))
    for start in range(0, len(X), BLOCK_ROWS):
        X[start : start + BLOCK_ROWS] = np.array([column[start : start + BLOCK_ROWS] for column in columns]).T
    return X


def _examine(table: Table, name: str, decimal: str | None) -> np.ndarray | str | None:
    """The column's numbers, the reason to leave it out, or None for categories."""
    kind = table.columns[name].type
    if pa.types.is_nested(kind) or pa.types.is_binary(kind) or pa.types.is_large_binary(kind):
        return NESTED
    if pa.types.is_duration(kind):
        return table.columns[name].cast(pa.int64()).cast(pa.float64(), safe=False).to_numpy()
    if pa.types.is_temporal(kind):
        return "dates or times"
    words = " ".join(re.findall(r"[^\W_]+|#", re.sub("(?<=[a-z])(?=[A-Z])", " ", name))).casefold()
    numbers = parse_numbers(table, name, decimal)
    gaps = np.isnan(numbers.values)
    present = numbers.values[~gaps] if gaps.any() else numbers.values
    if not len(present) and not numbers.stray.any():
        return EMPTY
    whole = all((part == np.rint(part)).all() for part in (present[:FEW], present))
    if whole and name in (f"{UNNAMED}0", "__index_level_0__") and not numbers.stray.any():
        return "row numbers or identifiers"
    if whole and ID_NAME.search(words) and len(table.distinct(name)[0]) > 2:  # has_phone is no identifier
        return "identifiers"
    if numbers.stray.any() or name in table.nominal:
        return _examine_text(table, name, numbers, len(present))
    if DATE_NAME.search(words) and present.min() > 20_000:  # days or seconds since an epoch, or 20240131
        return "dates or times"
    if whole and _counts_rows(present, len(table)):
        return "row numbers or identifiers"
    return checked_values(table, name, numbers, in_training=True)


def _counts_rows(values: np.ndarray, n_rows: int) -> bool:
    """Whether whole numbers never repeat, and are (nearly) consecutive or as long as account numbers."""
    if not FEW <= len(values) == n_rows or not np.isfinite(values).all():
        return False
    low, high = values.min(), values.max()
    consecutive = n_rows <= high - low + 1 <= 1.25 * n_rows
    account_like = low >= 1e8 and len(f"{low:.0f}") == len(f"{high:.0f}")
    return (consecutive or account_like) and len(np.unique(values)) == n_rows


def _examine_text(table: Table, name: str, numbers: Numbers, n_numbers: int) -> np.ndarray | str | None:
    texts, positions = table.distinct(name)
    texts = pc.utf8_lower(pc.utf8_trim_whitespace(texts))
    sizes = np.bincount(positions, minlength=len(texts))
    sizes[pc.is_in(texts, MISSING_CELLS).to_numpy(zero_copy_only=False)] = 0
    n_cells, n_different = sizes.sum(), np.count_nonzero(sizes)

    def mostly(pattern: str) -> bool:
        matches = pc.match_substring_regex(texts, pattern).to_numpy(zero_copy_only=False)
        return bool(sizes[matches].sum() > 0.8 * n_cells)

    if mostly(DATE):
        return "dates or times"
    if name not in table.nominal:
        word_sizes = sizes[np.unique(positions[numbers.stray])]
        n_values = n_different - len(word_sizes)
        # In 2, 3, 4, 5more the word is one of a few common levels, not a slip.
        levels = n_different <= FEW and word_sizes.min() >= max(3, 0.02 * n_cells)
        numeric = 2 * n_numbers >= n_cells or n_values > max(FEW, len(word_sizes))
        # Codes such as ticket numbers are only partly digits.
        codes = len(word_sizes) > max(2 * FEW, 0.1 * n_different)
        if (numeric and not levels and not codes) or (n_different > 2 * FEW and mostly(QUANTITY)):
            return checked_values(table, name, numbers, in_training=True)
    if n_different == n_cells >= FEW or n_different > max(2 * FEW, n_cells / 2):
        return "free text" if mostly(r"\S \S") else "identifiers"
    if n_different > FEW and mostly(r"(\S+ +){5}\S"):
        return "free text"
    return None
