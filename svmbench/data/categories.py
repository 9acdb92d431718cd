"""Cells as categories: which spellings mean the same, and which mean that the value is missing."""

import re
import unicodedata
from collections.abc import Iterable
from decimal import Decimal

import numpy as np

from svmbench.data.dataset import UNSEEN, Column
from svmbench.data.numerals import MISSING
from svmbench.data.table import Table, tidy

PLAIN_NUMBER = re.compile(r"[+-]?([0-9]{1,100}(\.[0-9]*)?|\.[0-9]+|[0-9]\.[0-9]+[eE][+-]?[0-9]{1,2}|1e\+[0-9]{2})")
DECIMAL_COMMA = re.compile(r"[+-]?[0-9]+,([0-9]{1,2}|[0-9]{4,})")


def as_number(text: str) -> Decimal | None:
    if DECIMAL_COMMA.fullmatch(text):
        text = text.replace(",", ".")
    return Decimal(text) if PLAIN_NUMBER.fullmatch(text) else None


def spelling(text: str) -> str:
    """Programs write one whole number as 1, +1, 01 or 1.0. Other numbers may be codes: 1.10 is not 1.1."""
    text = tidy(unicodedata.normalize("NFKC", text))
    number = as_number(text)
    if number is None:
        return text if text.casefold() in MISSING else text.removesuffix(".")
    return str(int(number)) if number == number.to_integral() else text.replace(",", ".")


def ignores_case(spellings: Iterable[str]) -> bool:
    """Yes and yes are one answer, but in codes of a letter or two, such as Aa and aa, case has meaning."""
    return any(len(text) > 2 and text.casefold() not in MISSING and as_number(text) is None for text in spellings)


def in_order(texts: Iterable[str]) -> list[str]:
    """Sorted by value if all are numbers, and otherwise as text."""
    numbers = {text: as_number(text) for text in sorted(texts)}
    if None in numbers.values():
        return list(numbers)
    return sorted(numbers, key=lambda text: numbers[text] or 0)


def categorical_column(table: Table, name: str) -> Column:
    spellings = {spelling(text) for text in table.distinct(name)[0].to_pylist()}
    if ignores_case(spellings):
        spellings = {text.casefold() for text in spellings}
    missing = {text for text in spellings if text.casefold() in MISSING}
    categories = spellings - missing
    # These are answers: no garage, Namibia among countries, sodium among elements, minus beside plus.
    categories |= {text for text in missing if text.casefold() in ("none", "nil")}
    if any(len(text) == 2 and text.isalpha() for text in categories):
        categories |= missing & {"NA", "Na"}
    if "+" in categories:
        categories |= missing & {"-", "--"}
    return Column(name, tuple(in_order(categories)), has_missing=spellings != categories)


def category_codes(table: Table, name: str, column: Column) -> np.ndarray:
    """Each row's position in the column's categories, NaN if it is missing, or UNSEEN."""
    categories = column.categories or ()
    fold = ignores_case(categories)
    by_spelling = {category: float(code) for code, category in enumerate(categories)}
    # pandas reads 1.50 as 1.5, and None or NA as a gap. Both must still reach their category.
    by_value = {as_number(category): code for category, code in by_spelling.items()}
    by_value.pop(None, None)
    like_missing = [code for category, code in by_spelling.items() if category.casefold() in MISSING]
    gap = like_missing[0] if len(like_missing) == 1 and not column.has_missing else np.nan

    def code_of(text: str) -> float:
        text = spelling(text)
        if text not in by_spelling and (fold or text.casefold() in MISSING):
            text = text.casefold()
        if text in by_spelling:
            return by_spelling[text]
        return gap if text in MISSING else by_value.get(as_number(text), UNSEEN)

    texts, positions = table.distinct(name)
    return np.array([code_of(text) for text in texts.to_pylist()], dtype=np.float64)[positions]
