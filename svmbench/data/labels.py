"""The target column as classes, and the groups column as codes."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from svmbench.data.categories import as_number, ignores_case, in_order, spelling
from svmbench.data.limits import MAX_CLASSES
from svmbench.data.numerals import ERROR_CELLS, MISSING
from svmbench.data.table import Table, folded, is_text, tidy
from svmbench.errors import UserError
from svmbench.wording import list_option, listing, plural

NO_LABEL = -1
NEVER_LABELS = frozenset(("", "?", "nan", "<na>", "\\n", *ERROR_CELLS))
YES = ("yes", "y", "true", "positive", "pos", "是")
TARGET_NAMES = ("target", "label", "class", "classes", "y", "outcome", "category", "type")


@dataclass(frozen=True, eq=False)
class Labels:
    classes: tuple[str, ...]
    codes: list[np.ndarray]  # for each table, with NO_LABEL where the cell is missing
    notes: list[str]


def read_labels(tables: Sequence[Table], target: str, as_written: bool = False) -> Labels:
    """The classes of the first table, and the rows of all tables in terms of them."""
    names = [table.require(target, "dataset.target") for table in tables]
    distinct = [table.distinct(name) for table, name in zip(tables, names, strict=True)]
    training, name = tables[0], names[0]
    if len(distinct[0][0]) > 10 * MAX_CLASSES:
        raise _too_many(training, name, len(distinct[0][0]))
    texts = [[tidy(text) for text in different.to_pylist()] for different, _ in distinct]
    _check_header(training, name, np.array([text == name for text in texts[0]])[distinct[0][1]])
    keys = _keys(texts[0], {text for part in texts for text in part}, as_written)
    sizes: Counter[str] = Counter()
    for text, size in zip(texts[0], np.bincount(distinct[0][1]), strict=True):
        sizes[text] += size
    spellings: dict[str, list[str]] = {}
    for text in sorted(sizes, key=lambda text: (-sizes[text], text)):
        if text in keys:
            spellings.setdefault(keys[text], []).append(text)
    classes = in_order(commonest for commonest, *_ in spellings.values())
    _check_classes(training, name, classes, sum(sizes[text] for text in sizes if text in keys), as_written)
    code_of = {keys[label]: code for code, label in enumerate(classes)}
    codes = []
    for table, column, part, (_, positions) in zip(tables, names, texts, distinct, strict=True):
        if (unknown := np.array([t in keys and keys[t] not in code_of for t in part])[positions]).any():
            known = f"is not a class of {training.source} ({listing(classes)})."
            raise table.cell_error(column, unknown.argmax(), f"{known} Correct the label, or delete the row.")
        codes.append(np.array([code_of[keys[t]] if t in keys else NO_LABEL for t in part])[positions])
    notes = [f"Taken as one class: {listing(same)}" for same in spellings.values() if len(same) > 1]
    if doubtful := [label for label in classes if label.casefold() in ("na", "n/a", "null")]:
        notes.append(f"Taken as a class: {listing(doubtful)}. If it means no label, empty those cells.")
    return Labels(tuple(classes), codes, notes)


def _check_header(table: Table, target: str, like_header: np.ndarray) -> None:
    """A column named spam may hold the label spam, but not beside other cells that look like the header's."""
    if not like_header.any():
        return
    row = int(like_header.argmax())
    others = [name for name in table.columns if name != target]
    repeated = others and table.text(others[0])[row].as_py().strip() == others[0]
    numbers = [number for name in others if (number := as_number(name)) is not None]
    numbered = numbers == [*range(len(others))]  # as pandas names columns
    if repeated or (table.delimiter and len(numbers) == len(others) and not numbered):
        problem = "is also the column's name. The file needs one row of column names, above its data."
        raise table.cell_error(target, row, problem)


def _keys(training: list[str], texts: set[str], as_written: bool) -> dict[str, str]:
    """What each text stands for. Texts that mean a missing label are absent."""
    if as_written:
        return {text: text for text in texts if text}
    present = [text for text in training if text.casefold() not in MISSING]
    # Among numbers, NA is a gap. Among words it may be North America, and None is an answer anywhere.
    numeric = len(present) > 1 and all(as_number(text) is not None for text in present)
    missing = MISSING - {"none", "nil"} if numeric else NEVER_LABELS
    fold = ignores_case(present)
    keys = {text: spelling(text) for text in texts if text.casefold() not in missing or text == "Nan"}
    return {text: key.casefold() for text, key in keys.items()} if fold else keys


def _check_classes(table: Table, name: str, classes: list[str], n_rows: int, as_written: bool) -> None:
    where = f"{table.source}, column '{name}'"
    if len(classes) < 2:
        found = f"only one class, '{classes[0]}'" if classes else "no labels"
        raise UserError(f"{where} has {found}. Add rows of another class, or choose another dataset.target.")
    if len(classes) > MAX_CLASSES:
        raise _too_many(table, name, len(classes))
    if as_written:
        return
    numbers = [as_number(label) for label in classes]
    fractions = None not in numbers and any(number != number.to_integral() for number in numbers if number)
    if len(classes) > max(5, n_rows / 2) or (len(classes) > 20 and (fractions or len(classes) > n_rows / 4)):
        kind = "an identifier or free text" if None in numbers else "a continuous quantity"
        raise UserError(
            f"{where} has {len(classes):,} different values in {plural(n_rows, 'row')}, so it looks like "
            f"{kind}, not classes. Choose another dataset.target or sort the values into a few classes. "
            f"If each value is a class, say so with {list_option('categorical', name)}."
        )


def _too_many(table: Table, name: str, n_values: int) -> UserError:
    return UserError(
        f"{table.source}, column '{name}' has {n_values:,} different values, and the limit is "
        f"{MAX_CLASSES:,} classes. If it is continuous or an identifier, choose another dataset.target or "
        "sort the values into a few classes."
    )


def positive_class(classes: Sequence[str], y: np.ndarray, named: str | None) -> int:
    """Of two classes: the one named, else the larger number or the yes, else the rarer."""
    keys = [spelling(label).casefold() for label in classes]
    if named is not None:
        if len(classes) != 2 or (key := spelling(named).casefold()) not in keys:
            raise UserError(f"dataset.positive={named} must be one of two classes, and they are {listing(classes)}.")
        return classes.index(named) if named in classes else keys.index(key)
    if len(classes) != 2 or None not in map(as_number, classes):
        return 1
    sizes = np.bincount(y, minlength=2)
    return next((code for code in (0, 1) if keys[code] in YES), int(sizes[1] <= sizes[0]))


def no_target_error(table: Table) -> UserError:
    """Likely columns have few values, and a telling name or a place near the end."""
    sizes = {
        name: pc.count_distinct(column[:100_000]).as_py()
        for name, column in reversed(table.columns.items())
        if is_text(column) or (pa.types.is_primitive(column.type) and not pa.types.is_null(column.type))
    }
    likely = [name for name, size in sizes.items() if 2 <= size <= min(100, max(2, len(table) / 4))]
    likely.sort(key=lambda name: (folded(name) not in TARGET_NAMES, sizes[name] > 10))
    described = [f"{name} ({sizes[name]} values)" for name in likely]
    return UserError(
        f"Say which column of {table.source} holds the classes, with dataset.target=NAME. "
        + (f"Likely: {listing(described)}. " if likely else "")
        + table.contents()
    )


def read_groups(tables: Sequence[Table], groups: str) -> np.ndarray:
    """Codes for the rows of the training table and then of a test table, which need not name its groups."""
    training, *tests = tables
    keys, positions = _group_keys(training, training.require(groups, "dataset.groups"))
    known, codes = np.unique(keys, return_inverse=True)
    parts = [codes[positions]]
    for test in tests:
        if name := test.find(groups):
            keys, positions = _group_keys(test, name)
            if (shared := np.isin(keys, known)[positions]).any():
                problem = f"is also a group in {training.source}. Move each group's rows into one file."
                raise test.cell_error(name, shared.argmax(), problem)
        parts.append(np.full(len(test), len(known)))
    return np.concatenate(parts)


def _group_keys(table: Table, name: str) -> tuple[np.ndarray, np.ndarray]:
    texts, positions = table.distinct(name)
    keys = np.array([spelling(text) for text in texts.to_pylist()])
    if (missing := np.isin(keys, ["", "?", "nan", "NaN"])[positions]).any():
        raise table.cell_error(name, missing.argmax(), "names no group. Give every row its group.")
    return keys, positions
