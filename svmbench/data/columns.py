"""A training table's columns as a matrix, with an account of what was done to each."""

from collections.abc import Collection, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from svmbench.data.categories import categorical_column, category_codes, joins_spellings
from svmbench.data.dataset import Column
from svmbench.data.limits import BLOCK_ROWS, check_memory
from svmbench.data.numerals import Numbers, checked_numbers, parse_numbers
from svmbench.data.roles import UNUSABLE, examine
from svmbench.data.table import Table
from svmbench.errors import UserError
from svmbench.solvers.threads import spans, thread_map
from svmbench.wording import list_option, listing


@dataclass(frozen=True, eq=False)
class Features:
    X: np.ndarray
    columns: tuple[Column, ...]
    summary: list[str]


def read_features(
    table: Table,
    names: Sequence[str],
    decimal: str | None,
    categorical: Collection[str] = (),
    numeric: Collection[str] = (),
) -> Features:
    check_memory(table.source, 16 * len(table) * len(names))

    def read(name: str) -> tuple[Column, np.ndarray] | str:
        found: Numbers | str | None = None
        if name in numeric:
            found = checked_numbers(table, name, parse_numbers(table, name, decimal), in_training=True)
        elif name not in categorical:
            found = examine(table, name, decimal)
        if isinstance(found, Numbers):
            has_missing = bool(np.isnan(found.values).any())
            return Column(name, None, has_missing, found.percent, found.largest), found.values
        if found:
            return found
        column = categorical_column(table, name)
        return column, category_codes(table, name, column)

    with ThreadPoolExecutor(pa.cpu_count()) as pool:  # Arrow parses without the interpreter's lock
        outcomes = list((pool.map if len(table) > BLOCK_ROWS else map)(read, names))
    columns = [outcome[0] for outcome in outcomes if not isinstance(outcome, str)]
    values = [outcome[1] for outcome in outcomes if not isinstance(outcome, str)]
    left_out: dict[str, list[str]] = {}
    for name, outcome in zip(names, outcomes, strict=True):
        if isinstance(outcome, str):
            left_out.setdefault(outcome, []).append(name)
    lines = [f"Left out as {reason}: {listing(unused)}" for reason, unused in left_out.items()]
    if reusable := [n for reason, unused in left_out.items() if reason not in UNUSABLE for n in unused]:
        options = (list_option(key, reusable[0]) for key in ("categorical", "numeric"))
        lines.append(f"To use such a column: {' or '.join(options)}")
    if not columns:
        raise UserError(" ".join([f"{table.source} has no column to learn from.", *(f"{line}." for line in lines)]))
    if joined := [column.name for column in columns if column.categories and joins_spellings(table, column)]:
        lines.append(f"Different spellings are taken as one value in: {listing(joined)}")
    if percent := [column.name for column in columns if column.percent]:
        lines.append(f"Percentages are read as shares, 5% as 0.05: {listing(percent)}")
    return Features(side_by_side(values), tuple(columns), lines)


def side_by_side(columns: Sequence[np.ndarray]) -> np.ndarray:
    """np.column_stack, in blocks of rows that stay in the processor's cache."""
    X = np.empty((len(columns[0]), len(columns)))

    def fill(part: slice) -> None:
        for start in range(part.start, part.stop, BLOCK_ROWS):
            X[start : start + BLOCK_ROWS] = np.array([column[start : start + BLOCK_ROWS] for column in columns]).T

    thread_map(fill, spans(len(X), 32 * BLOCK_ROWS), pa.cpu_count())
    return X
