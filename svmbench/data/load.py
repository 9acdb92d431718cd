"""From a DatasetSpec to a Dataset."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pyarrow as pa
from scipy.sparse import vstack

from svmbench.data.columns import read_features
from svmbench.data.dataset import Dataset, Matrix, Schema
from svmbench.data.files import read_file
from svmbench.data.labels import NO_LABEL, Labels, no_target_error, positive_class, read_groups, read_labels
from svmbench.data.libsvm import LABEL, IndexedRows, align
from svmbench.data.limits import check_width, stays_sparse
from svmbench.data.new_rows import in_schema, unseen_values
from svmbench.data.numerals import decimal_mark
from svmbench.data.openml import read_openml
from svmbench.data.packaged import PACKAGED, load_packaged
from svmbench.data.summary import describe, fingerprint
from svmbench.data.table import Table
from svmbench.errors import UserError, suggestion
from svmbench.settings import DatasetSpec
from svmbench.wording import listing, plural


@dataclass(frozen=True, eq=False)
class _Content:
    """`Xs` and `ys` hold the training rows and then, if there is one, the test file's."""

    schema: Schema
    Xs: list[Matrix]
    ys: list[np.ndarray]
    origin: Sequence[str] = ()
    notes: Sequence[str] = ()
    groups: np.ndarray | None = None


def load_dataset(spec: DatasetSpec) -> Dataset:
    if spec.source in PACKAGED:
        _refuse(spec, ("path", "test_path", "target", "groups", "drop", "categorical", "numeric"), "needs dataset=file")
        X, y, schema = load_packaged(spec.source)
        positive = positive_class(schema.classes, y, spec.positive) if spec.positive else 1  # as in scikit-learn
        return _assemble(spec.source, _Content(schema, [X], [y]), positive)
    name, content = _read(spec)
    pa.default_memory_pool().release_unused()  # Arrow would keep the cells' memory for the whole sweep
    return _assemble(name, content, positive_class(content.schema.classes, content.ys[0], spec.positive))


def _read(spec: DatasetSpec) -> tuple[str, _Content]:
    name, rows, target = _read_training(spec)
    parts = [rows]
    if spec.test_path is not None:
        like = rows.encoding if isinstance(rows, Table) else None
        parts.append(read_file(spec.test_path, spec.encoding, _named_columns(spec, target), like))
    tables = [part for part in parts if isinstance(part, Table)]
    indexed = [part for part in parts if isinstance(part, IndexedRows)]
    if tables and indexed:
        raise UserError(
            f"{tables[0].source} is a table and the other file is in LIBSVM's format. "
            "Give dataset.path and dataset.test_path in the same form."
        )
    return name, _from_tables(tables, target, spec) if tables else _from_indexed(indexed, spec)


def _read_training(spec: DatasetSpec) -> tuple[str, Table | IndexedRows, str | None]:
    if spec.source == "openml":
        return read_openml(spec)
    if spec.source != "file":
        known = [*PACKAGED, "file", "openml"]
        raise UserError(f"There is no dataset={spec.source}.{suggestion(spec.source, known)} Use {listing(known)}.")
    if not spec.path:
        raise UserError("dataset=file needs a file. Name it with dataset.path=FILE.")
    file = Path(spec.path)
    name = Path(file.stem).stem if file.suffix.lower() in (".gz", ".bz2", ".xz") else file.stem
    return name, read_file(spec.path, spec.encoding, _named_columns(spec, spec.target)), spec.target


def _named_columns(spec: DatasetSpec, target: str | None) -> list[str]:
    return [name for name in (target, spec.groups, *spec.categorical) if name]


def _refuse(spec: DatasetSpec, keys: Sequence[str], reason: str) -> None:
    for key in keys:
        if getattr(spec, key):
            raise UserError(f"dataset.{key} {reason}.")


def _from_tables(tables: list[Table], target: str | None, spec: DatasetSpec) -> _Content:
    first = tables[0]
    if not target:
        raise no_target_error(first)
    target = first.require(target, "dataset.target")
    groups = first.require(spec.groups, "dataset.groups") if spec.groups else None
    if groups == target:
        raise UserError(f"'{target}' is both the target and the groups. Choose another dataset.groups.")
    dropped = [first.require(name, "dataset.drop") for name in spec.drop]
    categorical = {first.require(name, "dataset.categorical") for name in spec.categorical}
    numeric = {first.require(name, "dataset.numeric") for name in spec.numeric}
    labels = read_labels(tables, target, as_written=target in categorical)
    origin = _origin(tables, labels)
    tables = [table.rows(codes != NO_LABEL) for table, codes in zip(tables, labels.codes, strict=True)]
    names = [name for name in first.columns if name not in (target, groups, *dropped)]
    decimal = decimal_mark(first, (name for name in names if name not in categorical))
    features = read_features(tables[0], names, decimal, categorical, numeric)
    schema = Schema(target, labels.classes, features.columns, decimal=decimal, encoding=first.encoding)
    check_width(first.source, schema.n_encoded_features)
    notes = features.summary + ([f"Dropped as asked: {listing(dropped)}"] if dropped else [])
    if decimal == ",":
        notes.append("Numbers are read with a decimal comma.")
    group_codes = read_groups(tables, groups) if groups else None
    if group_codes is not None:
        n_groups = plural(group_codes[: len(tables[0])].max() + 1, "group")
        notes.append(f"{n_groups} in '{groups}', each kept on one side of every split")
    Xs = [features.X, *(in_schema(test, schema) for test in tables[1:])]
    for test, X in zip(tables[1:], Xs[1:], strict=True):
        notes += unseen_values(test, schema, X)
    return _Content(schema, Xs, [codes[codes != NO_LABEL] for codes in labels.codes], origin, notes, group_codes)


def _from_indexed(parts: list[IndexedRows], spec: DatasetSpec) -> _Content:
    source = parts[0].labels.source
    unnamed = ["groups", "drop", "numeric"] + ["categorical"] * bool(set(spec.categorical) - {LABEL})
    _refuse(spec, unnamed, f"needs named columns, and {source} has none. Remove it, or give a table")
    tables = [part.labels for part in parts]
    labels = read_labels(tables, LABEL, as_written=bool(spec.categorical))
    base = 0 if any((part.X.indices == 0).any() for part in parts) else 1
    width = max(part.X.shape[1] for part in parts) - base
    check_width(source, width)
    sparse = stays_sparse(sum(map(len, tables)), width, sum(part.X.count_nonzero() for part in parts))
    schema = Schema(LABEL, labels.classes, n_indexed=width, index_base=base, sparse=sparse)
    Xs = [align(part, schema)[codes != NO_LABEL] for part, codes in zip(parts, labels.codes, strict=True)]
    notes = ["dataset.target is not used: each row starts with its label."] if spec.target else []
    return _Content(schema, Xs, [codes[codes != NO_LABEL] for codes in labels.codes], _origin(tables, labels), notes)


def _origin(tables: list[Table], labels: Labels) -> list[str]:
    """How each file was read, and which of its rows are not used."""
    lines = []
    for table, codes in zip(tables, labels.codes, strict=True):
        lines += [f"{table.source}: {table.form}", *table.notes]
        unlabelled = table.row_numbers[codes == NO_LABEL]
        if len(unlabelled) == len(table):
            raise UserError(f"{table.source} has no labels to score by. For such rows, use the predict command.")
        if len(unlabelled):
            rows = listing([str(number) for number in unlabelled], 5)
            lines.append(f"Left out {plural(len(unlabelled), 'row')} with a missing label: row {rows}")
    return lines + labels.notes


def _assemble(name: str, content: _Content, positive: int) -> Dataset:
    schema, (X, *test_Xs), y = content.schema, content.Xs, np.concatenate(content.ys)
    if test_Xs:
        X = vstack(content.Xs, format="csr") if schema.sparse else np.concatenate(content.Xs)
    n_fixed_test = len(y) - len(content.ys[0])
    summary = (*content.origin, *describe(schema, y, n_fixed_test), *content.notes)
    digest = fingerprint(schema, X, y, content.groups, n_fixed_test)
    return Dataset(name, X, y, content.groups, n_fixed_test, schema, summary, digest, positive)
