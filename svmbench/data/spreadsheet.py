"""CSV that a spreadsheet can open without taking a user's text for a formula."""

import csv
import re
from collections.abc import Iterable
from itertools import chain
from typing import TextIO

FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")
SIGNED_NUMBER = re.compile(r"[+-](([0-9]+[.,]?[0-9]*|\.[0-9]+)([eE][+-]?[0-9]+)?|inf)")


def as_cell(value: object) -> str:
    """A leading apostrophe makes a spreadsheet show the rest as text."""
    text = "" if value is None else str(value)
    if len(text) > 1 and text.startswith(FORMULA_STARTS) and not SIGNED_NUMBER.fullmatch(text):
        return f"'{text}"
    return text


def write_csv(stream: TextIO, header: Iterable[object], rows: Iterable[Iterable[object]]) -> None:
    plain = csv.writer(stream, lineterminator="\n")
    # Some Pythons leave a carriage return unquoted unless it is in the line terminator.
    quoted = csv.writer(stream, lineterminator="\n", quoting=csv.QUOTE_ALL)
    for row in chain([header], rows):
        cells = [as_cell(value) for value in row]
        (quoted if any("\r" in cell for cell in cells) else plain).writerow(cells)
