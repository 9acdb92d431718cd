"""Named columns of cells, whichever format they came from, and where the header is in a grid of text."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import islice, zip_longest
from typing import Any, Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from svmbench.errors import UserError, suggestion
from svmbench.wording import listing, plural

HEAD_ROWS = 200  # the header is looked for in these
UNNAMED = "Unnamed: "  # and the position, as in pandas, so that its frames match
TOTAL = re.compile(r"(grand |sub[- ]?)?totals?:?|sum|(gesamt|zwischen)?summe|gesamt|[合總总小][計计]", re.IGNORECASE)

NumberedRow = tuple[int, list[str]]


def tidy(text: str) -> str:
    """One form for text that looks the same."""
    return " ".join(unicodedata.normalize("NFC", text).split())


def folded(text: str) -> str:
    return tidy(unicodedata.normalize("NFKC", text)).casefold()


def is_text(column: pa.ChunkedArray) -> bool:
    return pa.types.is_string(column.type) or pa.types.is_large_string(column.type)


@dataclass(frozen=True, eq=False)
class Table:
    source: str  # the file's name
    form: str  # its format and encoding, in words
    columns: dict[str, pa.ChunkedArray]
    row_numbers: np.ndarray  # as the user's editor or spreadsheet shows them
    delimiter: str | None = None
    shown_marks: str | None = None  # the decimal marks of its first rows, if their text is not kept
    nominal: frozenset[str] = frozenset()  # columns that the format itself declares to be categories
    notes: tuple[str, ...] = ()
    encoding: str | None = None  # of a text file that is not UTF-8
    _distinct: dict[str, tuple[pa.Array, np.ndarray]] = field(default_factory=dict, init=False)

    def __len__(self) -> int:
        return len(self.row_numbers)

    @cached_property
    def _by_folded_name(self) -> dict[str, list[str]]:
        names: dict[str, list[str]] = {}
        for name in self.columns:
            names.setdefault(folded(name), []).append(name)
        return names

    def find(self, name: str) -> str | None:
        """The column meant by `name`. Letter case matters only where it tells two columns apart."""
        if name in self.columns:
            return name
        matches = self._by_folded_name.get(folded(name), [])
        return matches[0] if len(matches) == 1 else None

    def require(self, name: str, key: str) -> str:
        if found := self.find(name):
            return found
        raise UserError(
            f"{self.source} has no column '{name}' ({key}).{suggestion(name, self.columns)} {self.contents()}"
        )

    def contents(self) -> str:
        names = list(self.columns)
        hint = ""
        if 2 * sum(bool(re.fullmatch(r"[-+\d.,]+", name)) for name in names) >= len(names):
            hint = " If that is a row of data, add a row of column names above it."
        return f"Read as {self.form}, its columns are: {listing(names, 30)}.{hint}"

    def text(self, name: str) -> pa.ChunkedArray:
        try:
            return self.columns[name].cast(pa.string()).fill_null("")
        except pa.ArrowException as error:
            kind = self.columns[name].type
            raise UserError(
                f"{self.source}, column '{name}' holds {kind}, not numbers or text. Use another."
            ) from error

    def distinct(self, name: str) -> tuple[pa.Array, np.ndarray]:
        """A column's different texts, and each row's position among them."""
        if name not in self._distinct:
            encoded = self.text(name).dictionary_encode().combine_chunks()
            self._distinct[name] = encoded.dictionary, encoded.indices.to_numpy()
        return self._distinct[name]

    def cell_error(self, name: str, row: int | np.integer, problem: str) -> UserError:
        cell = tidy(self.text(name)[int(row)].as_py())[:60]
        return UserError(f"{self.source}, row {self.row_numbers[row]}, column '{name}': '{cell}' {problem}")

    def sample(self, name: str, size: int) -> Self:
        """One column, at rows from all over the table."""
        rows = np.sort(np.random.default_rng(0).choice(len(self), size, replace=False))
        return replace(self, columns={name: self.columns[name].take(rows)}, row_numbers=self.row_numbers[rows])

    def rows(self, kept: np.ndarray) -> Self:
        if kept.all():
            return self
        mask = pa.array(kept)
        columns = {name: column.filter(mask) for name, column in self.columns.items()}
        return replace(self, columns=columns, row_numbers=self.row_numbers[kept])


def named_columns(source: str, header: Iterable[Any], columns: Iterable[Any]) -> dict[str, pa.ChunkedArray]:
    named = {}
    for position, (cell, column) in enumerate(zip(header, columns, strict=True)):
        name = tidy(str(cell)) or f"{UNNAMED}{position}"
        if name in named:
            raise UserError(
                f"{source} has two columns named '{name}'. Rename one of them or, if the first row is data, "
                "add a row of column names above it."
            )
        named[name] = column
    return named


def find_header(source: str, head: Sequence[list[str]], expected: Sequence[str]) -> int:
    """The position of the header among a file's first rows, below any titles."""
    filled = [sum(bool(cell.strip()) for cell in row) for row in head]
    if not any(filled):
        raise UserError(f"{source} is empty. It needs a row of column names and rows of data.")
    wide = [i for i, n in enumerate(filled) if 2 * n > max(filled)]
    wanted = set(map(folded, expected))
    # A data row may hold a column's name by chance, so look no further than just below the first full row.
    nearby = [i for i in wide if i <= filled.index(max(filled)) + 1]
    n_named = {i: len(wanted.intersection(map(folded, head[i]))) for i in nearby}
    best = [i for i in nearby if n_named[i] == max(n_named.values())]
    # A column of row names may have no heading.
    return next(i for i in best if filled[i] >= max(filled[j] for j in best) - 1)


def text_columns(rows: Iterable[NumberedRow], width: int) -> tuple[list[pa.ChunkedArray], np.ndarray]:
    """Rows of `width` cells as columns, a batch at a time so that few Python strings are alive."""
    rows = iter(rows)
    chunks: list[list[pa.Array]] = [[] for _ in range(width)]
    numbers: list[int] = []
    while batch := list(islice(rows, 10_000)):
        numbers += [number for number, _ in batch]
        for chunk, cells in zip(chunks, zip(*(row for _, row in batch), strict=True), strict=True):
            chunk.append(pa.array(cells, pa.string()))
    return [pa.chunked_array(chunk, pa.string()) for chunk in chunks], np.array(numbers, dtype=np.int64)


def table_below_header(
    source: str,
    form: str,
    top: Sequence[list[str]],
    columns: Sequence[pa.ChunkedArray],
    row_numbers: np.ndarray,
    delimiter: str | None = None,
    shown_marks: str | None = None,
) -> Table:
    """A table without its blank rows, blank margins and closing total. `top` ends with the header."""
    pairs = list(zip_longest(top[-1], columns, fillvalue=""))
    named = named_columns(source, (name for name, _ in pairs), columns)
    for name in list(named):
        if name.startswith(UNNAMED) and _blank(named[name]).all():
            del named[name]
    blank = np.ones(len(row_numbers), dtype=bool)
    for column in named.values():
        if blank.any():
            blank &= _blank(column)
    titles = sum(any(map(str.strip, row)) for row in top[:-1])
    notes = (f"Skipped {plural(titles, 'row')} above the header.",) if titles else ()
    table = Table(source, form, named, row_numbers, delimiter, shown_marks, notes=notes)
    return _without_total(table.rows(~blank))


def _blank(column: pa.ChunkedArray) -> np.ndarray:
    if pa.types.is_floating(column.type):
        return column.is_null().to_numpy()
    return pc.equal(pc.utf8_trim_whitespace(column), "").to_numpy()


def _without_total(table: Table) -> Table:
    if len(table) < 3:
        return table
    last = [(column, column[-1].as_py()) for column in table.columns.values() if column.type == pa.string()]
    words = [(column, cell) for column, cell in last if re.search(r"[^\W\deE]", cell)]
    # A row of data that merely says "total" has other words in it, or shares that word with other rows.
    if len(words) != 1 or not TOTAL.fullmatch(words[0][1].strip()):
        return table
    if pc.sum(pc.equal(*words[0])).as_py() > 1:
        return table
    note = f"Left out row {table.row_numbers[-1]}, which holds totals."
    return replace(table.rows(np.arange(len(table)) < len(table) - 1), notes=(*table.notes, note))
