"""The test split and the cross-validation folds that every run of a sweep shares."""

import hashlib
import warnings
from dataclasses import dataclass

import numpy as np
from sklearn.model_selection import GroupKFold, StratifiedGroupKFold, StratifiedKFold, train_test_split

from svmbench.data.dataset import Dataset
from svmbench.errors import UserError
from svmbench.wording import listing, plural

# StratifiedGroupKFold places groups one by one in Python. Among this many, chance balances the classes.
MAX_STRATIFIED_GROUPS = 5_000

Fold = tuple[np.ndarray, np.ndarray]


@dataclass(frozen=True, eq=False)
class Splits:
    """Row positions in the data set. Each fold is (fit rows, held-out rows)."""

    train: np.ndarray
    test: np.ndarray
    folds: tuple[Fold, ...]
    fingerprint: str
    notes: tuple[str, ...]


def make_splits(dataset: Dataset, cv: int, test_size: float, seed: int) -> Splits:
    if cv < 2:
        raise UserError(f"cv={cv} is too few folds. Use cv=2 or more.")
    if not 0 <= test_size < 1:
        raise UserError(f"test_size={test_size} is not a share of the rows. Use 0 or more, and less than 1.")
    train, test = _hold_out(dataset, test_size, seed)
    folds = _folds(dataset, train, cv, seed)
    digest = hashlib.sha256()
    for rows in (train, test, *(held_out for _, held_out in folds)):
        digest.update(np.append(rows, -1).astype("<i8").data)
    return Splits(train, test, folds, digest.hexdigest(), _notes(dataset, train, test, folds))


def _hold_out(dataset: Dataset, test_size: float, seed: int) -> Fold:
    rows = np.arange(len(dataset.y))
    if dataset.n_fixed_test or test_size == 0:
        n_train = len(rows) - dataset.n_fixed_test
        return rows[:n_train], rows[n_train:]
    if dataset.groups is not None:
        held = np.isin(dataset.groups, _test_groups(dataset.y, dataset.groups, test_size, seed))
        return rows[~held], rows[held]
    alone = np.bincount(dataset.y)[dataset.y] == 1  # a class's only row has to be learnt from
    try:
        train, test = train_test_split(rows[~alone], test_size=test_size, stratify=dataset.y[~alone], random_state=seed)
    except ValueError as error:
        raise UserError(
            f"{dataset.name} has too few rows ({len(rows)}) for test_size={test_size} to put each of its "
            f"{len(dataset.schema.classes)} classes on both sides. Change test_size, or use test_size=0."
        ) from error
    return np.concatenate([train, rows[alone]]), test


def _test_groups(y: np.ndarray, groups: np.ndarray, test_size: float, seed: int) -> list[int]:
    """Groups in random order, each taken if it brings the test split nearer to its share of every class."""
    by_group = np.argsort(groups, kind="stable")
    ids, starts = np.unique(groups[by_group], return_index=True)
    labels = np.split(y[by_group], starts[1:])
    sizes = np.bincount(y)
    taken = np.zeros_like(sizes)
    chosen = []
    for group in np.random.default_rng(seed).permutation(len(ids)):
        after = taken + np.bincount(labels[group], minlength=len(sizes))
        change = ((after - test_size * sizes) ** 2 - (taken - test_size * sizes) ** 2) / sizes
        if change.sum() < 0 and (after < sizes).all():
            chosen.append(ids[group])
            taken = after
    if not chosen:
        raise UserError(
            f"The {len(ids)} groups are too few or too large for test_size={test_size} to hold one out and "
            "still train on every class. Raise test_size, use test_size=0, or choose finer dataset.groups."
        )
    return chosen


def _folds(dataset: Dataset, train: np.ndarray, cv: int, seed: int) -> tuple[Fold, ...]:
    y = dataset.y[train]
    groups = None if dataset.groups is None else dataset.groups[train]
    sizes = np.bincount(y)
    n_groups = len(y) if groups is None else len(np.unique(groups))
    most = min(n_groups, sizes.max())
    if most < cv:
        cause = plural(n_groups, "group") if most == n_groups else f"at most {plural(most, 'row')} of a class"
        cure = f"Use cv={most}" if most >= 2 else "Add rows"
        raise UserError(f"The training split has {cause}, too few for cv={cv}. {cure}, or lower test_size.")
    if groups is None:
        kind = StratifiedKFold
    else:
        kind = StratifiedGroupKFold if n_groups <= MAX_STRATIFIED_GROUPS else GroupKFold
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "The least populated class")  # the notes name it
        parts = list(kind(cv, shuffle=True, random_state=seed).split(train, y, groups))
    for fit, held_out in parts:
        if not len(held_out):
            raise UserError(f"The groups are too uneven to fill {cv} folds. Lower cv.")
        if len(np.unique(y[fit])) < 2:
            absent = [dataset.schema.classes[code] for code in np.setdiff1d(y, y[fit])]
            unit = "rows" if groups is None else "groups"
            raise UserError(
                f"Class {listing(absent)} has too few {unit} to cross-validate: one fold would learn from a "
                f"single class. Add {unit} of that class, or lower test_size."
            )
    return tuple((train[fit], train[held_out]) for fit, held_out in parts)


def _notes(dataset: Dataset, train: np.ndarray, test: np.ndarray, folds: tuple[Fold, ...]) -> tuple[str, ...]:
    classes = dataset.schema.classes

    def absent_from(*parts: np.ndarray) -> list[str]:
        sizes = np.min([np.bincount(dataset.y[rows], minlength=len(classes)) for rows in parts], axis=0)
        return [classes[code] for code in np.flatnonzero(sizes == 0)]

    notes = []
    if rare := absent_from(*(held_out for _, held_out in folds)):
        notes.append(f"Too rare to be scored in each of the {len(folds)} folds: class {listing(rare)}.")
    if len(test) and (untested := absent_from(test)):
        notes.append(f"The test split has no row of class {listing(untested)}.")
    if dataset.groups is not None and len(test) and not dataset.n_fixed_test:
        notes.append(f"Whole groups are held out: {len(test) / (len(train) + len(test)):.0%} of the rows.")
    return tuple(notes)
