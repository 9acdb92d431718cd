"""What a column of a training table is: numbers, categories, or something not to learn from."""

import re
from contextlib import suppress

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from svmbench.data.numerals import MISSING_CELLS, Numbers, checked_numbers, parse_numbers
from svmbench.data.table import UNNAMED, Table, is_text
from svmbench.errors import UserError

FEW = 10  # this many different values can always be categories
SAMPLE_ROWS = 5000
EMPTY, NESTED = UNUSABLE = ("empty", "lists or binary data")
DATES, COUNTERS = "dates or times", "row numbers or identifiers"
ID_NAME = re.compile(
    r"(^| )(id|uuid|guid|zip|zip ?code|post ?code|phone)$|^id |(編號|编号|序號|序号|學號|学号)$"
    r"|^(#|s ?no|sl no|nr)$"
    r"|^(idx|index|row|row ?(names?|no|num|number|id)|(user|customer|patient)id)$"
)
SERIAL_NAME = re.compile(r"(^| )(no|nr|num|number|code|key|ref)$")  # an identifier only if it never repeats
DATE_NAME = re.compile(r"(^|(?<! to) )(date|datetime|timestamp)( |$)|ed (at|on)$|日期")
MONTH = "(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*"
DATE = (
    r"^(\d{4}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.]\d\d?[-/.](\d\d|\d{4}))([ t,].*)?$|^(19|20)\d\d[-/]\d\d$"
    rf"|^\d{{2,4}}年\d\d?月|^\d\d?:\d\d(:[\d.]+)?( ?[ap]m)?$"
    rf"|^\d\d?[-. ]+{MONTH}[-,. ]+\d\d|^{MONTH}[-. ]+\d+,? \d{{4}}"
)
QUANTITY = r"^([$€£¥<>~]|[a-z]{1,2}\$)? ?[+-]?\d[\d.,]* ?[^\d]{0,6}$"


def examine(table: Table, name: str, decimal: str | None) -> Numbers | str | None:
    """The column's numbers, the reason to leave it out, or None for categories."""
    kind = table.columns[name].type
    if isinstance(kind, pa.BaseExtensionType):
        return DATES if kind.extension_name == "pandas.period" else NESTED
    if pa.types.is_nested(kind) or "binary" in str(kind):
        return NESTED
    if pa.types.is_temporal(kind) and not pa.types.is_duration(kind):
        return DATES
    if is_text(table.columns[name]) and len(table) > 4 * SAMPLE_ROWS:
        # Millions of different texts are slow to look through, and a sample shows that they are no categories.
        sample = table.sample(name, SAMPLE_ROWS)
        with suppress(UserError):
            found = examine(sample, name, decimal)
            unrepeated = isinstance(found, str) and len(sample.distinct(name)[0]) > 0.98 * len(sample)
            if found == DATES or (unrepeated and found != COUNTERS):
                return found
    words = " ".join(re.findall(r"[^\W_]+|#", re.sub("(?<=[a-z])(?=[A-Z])", " ", name))).casefold()
    numbers = parse_numbers(table, name, decimal)
    gaps = np.isnan(numbers.values)
    present = numbers.values[~gaps] if gaps.any() else numbers.values
    if not len(present) and not numbers.stray.any():
        return EMPTY
    whole = all((part == np.rint(part)).all() for part in (present[:FEW], present))
    if whole and name in (f"{UNNAMED}0", "__index_level_0__") and not numbers.stray.any():
        return COUNTERS
    if whole and ID_NAME.search(words) and len(table.distinct(name)[0]) > 2:  # has_phone is no identifier
        return "identifiers"
    if numbers.stray.any() or name in table.nominal:
        return _examine_text(table, name, numbers, len(present))
    if DATE_NAME.search(words) and present.min() > 20_000:  # days or seconds since an epoch
        return DATES
    if whole and _are_dates(present):
        return DATES
    if (
        whole
        and len(present) >= max(FEW, 0.9 * len(table))
        and _count_rows(present, SERIAL_NAME.search(words) is not None)
    ):
        return COUNTERS
    return checked_numbers(table, name, numbers, in_training=True)


def _are_dates(values: np.ndarray) -> bool:
    """As in 20240131, or a spreadsheet's day counts from 2005 to 2035."""
    if len(values) < FEW:
        return False
    if values.min() > 38_352 and values.max() < 49_675:
        return len(np.unique(values)) >= FEW
    if not (values.min() > 1900_00_00 and values.max() < 2100_00_00):
        return False
    month, day = values // 100 % 100, values % 100
    return bool(((month >= 1) & (month <= 12) & (day >= 1) & (day <= 31)).all())


def _count_rows(values: np.ndarray, named_so: bool) -> bool:
    """Whether whole numbers never repeat, and are (nearly) consecutive, as long as account numbers, or named so."""
    if not np.isfinite(values).all():
        return False
    n_rows, low, high = len(values), values.min(), values.max()
    consecutive = n_rows <= high - low + 1 <= 1.25 * n_rows
    account_like = low >= 1e8 and len(f"{low:.0f}") == len(f"{high:.0f}")
    return (consecutive or account_like or named_so) and len(np.unique(values)) == n_rows


def _examine_text(table: Table, name: str, numbers: Numbers, n_numbers: int) -> Numbers | str | None:
    texts, positions = table.distinct(name)
    texts = pc.utf8_lower(pc.utf8_trim_whitespace(texts))
    sizes = np.bincount(positions, minlength=len(texts))
    sizes[pc.is_in(texts, MISSING_CELLS).to_numpy(zero_copy_only=False)] = 0
    n_cells, n_different = sizes.sum(), np.count_nonzero(sizes)

    def matching(pattern: str) -> np.ndarray:
        return pc.match_substring_regex(texts, pattern).to_numpy(zero_copy_only=False)

    def mostly(pattern: str) -> bool:
        return bool(sizes[matching(pattern)].sum() > 0.8 * n_cells)

    if mostly(DATE):
        return DATES
    if name not in table.nominal:
        is_word = np.bincount(positions[numbers.stray], minlength=len(texts)) > 0
        word_sizes = sizes[is_word]
        n_values = n_different - len(word_sizes)
        # In 2, 3, 4, 5more the word is one of a few common levels, not a slip.
        common = 0.02 if matching(r"\d|more")[is_word].all() else 0.1
        levels = n_different <= FEW and word_sizes.min() >= max(3, common * n_cells)
        numeric = 2 * n_numbers >= n_cells or n_values > max(FEW, len(word_sizes))
        # Codes such as ticket numbers are only partly digits.
        codes = len(word_sizes) > max(2 * FEW, 0.1 * n_different)
        if (numeric and not levels and not codes) or (n_different > 2 * FEW and mostly(QUANTITY)):
            return checked_numbers(table, name, numbers, in_training=True)
    if n_different == n_cells >= FEW or n_different > max(2 * FEW, n_cells / 2):
        return "free text" if mostly(r"\S \S") else "identifiers"
    if n_different > FEW and mostly(r"(\S+ +){5}\S"):
        return "free text"
    return None
