"""What each column of a training table is: numbers, categories, or something not to learn from."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from svmbench.data.categories import categorical_column, category_codes
from svmbench.data.dataset import Column
from svmbench.data.limits import check_memory
from svmbench.data.numerals import MISSING_CELLS, Numbers, checked_values, parse_numbers
from svmbench.data.table import UNNAMED, Table
from svmbench.data.wording import list_option, listing
from svmbench.errors import UserError

FEW = 10  # this many different values can always be categories
EMPTY, NESTED = UNUSABLE = ("empty", "lists or binary data")
ID_NAME = re.compile(
    r"(^| )(id|uuid|guid|zip|zip ?code|post ?code|phone)$|^id |(編號|编号|序號|序号|學號|学号)$"
    r"|^(#|no|nr|idx|index|row|row ?(names?|no|num|number|id)|index level \d+|(user|customer|patient)id)$"
)
DATE_NAME = re.compile(r"(^| )(date|datetime|timestamp)( |$)|ed (at|on)$|日期")
MONTH = "(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*"
DATE = (
    r"^(\d{4}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.]\d\d?[-/.](\d\d|\d{4}))([ t,].*)?$|^(19|20)\d\d[-/]\d\d$"
    rf"|^\d{{2,4}}年\d\d?月|^\d\d?:\d\d(:[\d.]+)?( ?[ap]m)?$|^\d\d?[-. ]+{MONTH}[-,. ]+\d\d|^{MONTH}[-. ]+\d+,? \d{{4}}"
)
QUANTITY = r"^([^\pL\d]{1,2}|[a-z]{1,2}\$)? ?[+-]?\d[\d.,]* ?[^\d]{0,6}$"


@dataclass(frozen=True, eq=False)
class Features:
    X: np.ndarray
    columns: tuple[Column, ...]
    summary: list[str]


def read_features(
    table: Table, names: Sequence[str], categorical: Collection[str], decimal: str | None
) -> Features:
    check_memory(table.source, 16 * len(table) * len(names))
    by_column = np.empty((len(names), len(table)))
    columns: list[Column] = []
    left_out: dict[str, list[str]] = {}
    for name in names:
        found = None if name in categorical else _examine(table, name, decimal)
        if isinstance(found, str):
            left_out.setdefault(found, []).append(name)
            continue
        if found is None:
            column = categorical_column(table, name)
            found = category_codes(table, name, column)
        else:
            column = Column(name, has_missing=bool(np.isnan(found).any()))
        by_column[len(columns)] = found
        columns.append(column)
    lines = [f"Left out as {reason}: {listing(unused)}" for reason, unused in left_out.items()]
    if not columns:
        raise UserError(
            " ".join([f"{table.source} has no column to learn from.", *(f"{line}." for line in lines)])
            + " Add measurements, or take a column as categories with dataset.categorical=[name]."
        )
    if reusable := [n for reason, unused in left_out.items() if reason not in UNUSABLE for n in unused]:
        lines.append(f"To use such a column as categories: {list_option('categorical', reusable[0])}")
    return Features(np.ascontiguousarray(by_column[: len(columns)].T), tuple(columns), lines)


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
    present = numbers.values[~np.isnan(numbers.values)]
    if not len(present) and not numbers.stray.any():
        return EMPTY
    whole = bool((present == np.rint(present)).all())
    if whole and ID_NAME.search(words) and (words != "no" or _all_differ(present)):
        return "identifiers"
    if numbers.stray.any() or name in table.nominal:
        return _examine_text(table, name, numbers, len(present))
    if DATE_NAME.search(words) and present.min() > 20_000:  # days or seconds since an epoch, or 20240131
        return "dates or times"
    if whole and _counts_rows(present, name.startswith(UNNAMED), len(table)):
        return "row numbers or identifiers"
    return checked_values(table, name, numbers, in_training=True)


def _all_differ(values: np.ndarray) -> bool:
    return len(values) > 0 and all(len(np.unique(part)) == len(part) for part in (values[:1000], values))


def _counts_rows(values: np.ndarray, unnamed: bool, n_rows: int) -> bool:
    """Whether whole numbers that never repeat are (nearly) consecutive, or as long as account numbers."""
    if len(values) < n_rows or not np.isfinite(values).all() or not _all_differ(values):
        return False
    low, high = values.min(), values.max()
    consecutive = high - low + 1 <= 1.25 * n_rows
    return unnamed or (
        n_rows >= FEW and (consecutive or (low >= 1e8 and len(f"{low:.0f}") == len(f"{high:.0f}")))
    )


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
