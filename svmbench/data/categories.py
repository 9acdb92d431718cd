"""Cells as categories: which spellings mean the same, and which mean that the value is missing."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable
from decimal import Decimal

import numpy as np

from svmbench.data.dataset import UNSEEN, Column
from svmbench.data.numerals import MISSING
from svmbench.data.table import Table, tidy

PLAIN_NUMBER = re.compile(r"[+-]?([0-9]{1,100}(\.[0-9]*)?|\.[0-9]+|[0-9]\.[0-9]+[eE][+-]?[0-9]{1,2}|1e\+[0-9]{2})")
DECIMAL_COMMA = re.compile(r"[+-]?[0-9]+,([0-9]{1,2}|[0-9]{4,})")

GENOTYPE = re.compile(r"(([a-z])\2)+", re.IGNORECASE)
INITIALS = ({"y", "n"}, {"m", "f"}, {"t", "f"})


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
    """Yes and yes are one answer, and so are Y and y. In other short codes and in genotypes, case has meaning."""
    words = [text for text in spellings if text.casefold() not in MISSING and as_number(text) is None]
    if 2 * sum(bool(GENOTYPE.fullmatch(word)) for word in words) > len(words):
        return False
    return any(len(word) > 2 for word in words) or set(map(str.casefold, words)) in INITIALS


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


def joins_spellings(table: Table, column: Column) -> bool:
    texts = {tidy(text) for text in table.distinct(column.name)[0].to_pylist()}
    n_written, n_kept = (
        sum(text.casefold() not in MISSING for text in part) for part in (texts, column.categories or ())
    )
    return n_written > n_kept


def category_codes(table: Table, name: str, column: Column) -> np.ndarray:
    """Each row's position in the column's categories, NaN if it is missing, or UNSEEN."""
    categories = column.categories or ()
    by_spelling = {category: float(code) for code, category in enumerate(categories)}
    alike = Counter(map(str.casefold, categories))
    by_any_case = {text.casefold(): code for text, code in by_spelling.items() if alike[text.casefold()] == 1}
    # pandas reads 1.50 as 1.5, and None or NA as a gap. Both must still reach their category.
    by_value = {as_number(category): code for category, code in by_spelling.items()}
    by_value.pop(None, None)
    like_missing = [code for category, code in by_spelling.items() if category.casefold() in MISSING]
    gap = like_missing[0] if len(like_missing) == 1 and not column.has_missing else np.nan

    def code_of(text: str) -> float:
        text = spelling(text)
        if text in by_spelling:
            return by_spelling[text]
        if (text := text.casefold()) in MISSING:
            return by_spelling.get(text, gap)
        return by_any_case.get(text, by_value.get(as_number(text), UNSEEN))

    texts, positions = table.distinct(name)
    return np.array([code_of(text) for text in texts.to_pylist()], dtype=np.float64)[positions]
