import csv
import io

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.sparse import issparse, random_array
from sklearn.impute import SimpleImputer
from sklearn.model_selection import StratifiedKFold, train_test_split
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MaxAbsScaler, MinMaxScaler, OneHotEncoder, StandardScaler

from svmbench.data.dataset import UNSEEN, Column, Dataset, Schema
from svmbench.data.prepare import Preparer
from svmbench.data.splits import make_splits
from svmbench.data.spreadsheet import as_cell, write_csv
from svmbench.errors import UserError

seeded = settings(derandomize=True, max_examples=25, deadline=None, database=None)
SCALERS = {"standard": StandardScaler(), "minmax": MinMaxScaler((-1, 1)), "none": "passthrough"}


def schema_of(*columns, **keys):
    return Schema("y", ("a", "b", "c"), columns, **keys)


def labelled(y, groups=None, n_fixed_test=0):
    groups = None if groups is None else np.array(groups)
    return Dataset("toy", np.zeros((len(y), 1)), np.array(y), groups, n_fixed_test, schema_of(), (), "")


@seeded
@given(seed=st.integers(0, 1000), scale=st.sampled_from(list(SCALERS)))
def test_preparing_equals_scikit_learn(seed, scale):
    random = np.random.default_rng(seed)
    numbers = random.normal(5, [1, 1e4, 1, 1], (30, 4))
    numbers[random.random(numbers.shape) < 0.1] = np.nan
    numbers[:20, 2], numbers[:20, 3] = 0.1, np.nan  # constant and empty, but only in the rows fitted on
    codes = random.choice([0, 1, 2, 3, 4, 5, np.nan], (30, 2))
    codes[-1] = UNSEEN
    X = np.column_stack([codes[:, 0], numbers, codes[:, 1]])
    letters = tuple("uvwxyz")
    schema = schema_of(Column("p", letters), *map(Column, "abcd"), Column("q", letters))
    scaler = make_pipeline(SimpleImputer(keep_empty_features=True), SCALERS[scale]).fit(numbers[:20])
    encoder = OneHotEncoder(handle_unknown="ignore", sparse_output=False).fit(codes[:20])
    before = X.copy()

    np.savez(stream := io.BytesIO(), **Preparer.fit(schema, X[:20], scale).to_arrays())
    prepared = Preparer.from_arrays(schema, np.load(io.BytesIO(stream.getvalue()))).transform(X)

    expected = np.hstack([scaler.transform(numbers), encoder.transform(codes)])
    np.testing.assert_allclose(prepared, expected, atol=1e-10)
    np.testing.assert_array_equal(X, before)
    assert prepared.flags.c_contiguous


@pytest.mark.parametrize(
    ("scale", "scaler"), [("standard", StandardScaler(with_mean=False)), ("minmax", MaxAbsScaler())]
)
def test_sparse_data_is_scaled_without_shifting(scale, scaler):
    X = random_array((30, 50), density=0.1, format="csr", rng=0) * -3
    prepared = Preparer.fit(schema_of(n_indexed=50, sparse=True), X[:20], scale).transform(X)
    np.testing.assert_allclose(prepared.toarray(), scaler.fit(X[:20]).transform(X).toarray())


def test_a_large_one_hot_expansion_is_sparse_for_every_batch():
    X = np.column_stack([np.arange(4000.0), np.arange(4000.0)])
    preparer = Preparer.fit(schema_of(Column("c", tuple(map(str, range(4000)))), Column("x")), X, "none")
    row = preparer.transform(X[[7]])
    assert issparse(row)
    assert (row.shape, row.indices.tolist(), row.data.tolist()) == ((1, 4001), [0, 8], [7, 1])


def test_ordinary_splits_are_scikit_learns():
    y = np.arange(90) % 3
    splits = make_splits(labelled(y), 5, 0.2, 3)
    train, test = train_test_split(np.arange(90), test_size=0.2, stratify=y, random_state=3)
    assert (splits.train.tolist(), splits.test.tolist(), splits.notes) == (train.tolist(), test.tolist(), ())
    folds = StratifiedKFold(5, shuffle=True, random_state=3).split(train, y[train])
    for (fit, held_out), (expected_fit, expected_held_out) in zip(splits.folds, folds, strict=True):
        np.testing.assert_array_equal(fit, train[expected_fit])
        np.testing.assert_array_equal(held_out, train[expected_held_out])
    assert splits.fingerprint != make_splits(labelled(y), 5, 0.2, 4).fingerprint


def test_a_test_file_or_no_test_at_all():
    y = np.arange(30) % 3
    assert make_splits(labelled(y, n_fixed_test=3), 3, 0.5, 0).test.tolist() == [27, 28, 29]
    assert make_splits(labelled(y), 3, 0, 0).train.tolist() == list(range(30))


@seeded
@given(seed=st.integers(0, 1000))
def test_a_group_stays_on_one_side_of_every_split(seed):
    random = np.random.default_rng(seed)
    groups = random.integers(0, 30, 200)
    splits = make_splits(labelled(groups % 3 if seed % 2 else random.integers(0, 3, 200), groups), 4, 0.3, seed)
    for one, other in [(splits.train, splits.test), *splits.folds]:
        assert set(groups[one]).isdisjoint(groups[other])
    assert sorted(np.concatenate([splits.test, *(held for _, held in splits.folds)])) == list(range(200))
    assert 40 <= len(splits.test) <= 80


def test_a_class_of_one_row_is_trained_on_and_named():
    splits = make_splits(labelled([0, 1] * 20 + [2]), 5, 0.2, 0)
    assert 40 in splits.train
    assert "Too rare to be scored in each of the 5 folds: class c." in splits.notes


@pytest.mark.parametrize(
    ("y", "groups", "test_size", "message"),
    [
        ([0] * 20 + [1], None, 0.2, "Class b has too few rows"),
        ([0, 1] * 3, None, 0, "Use cv=3"),
        ([0, 1, 2] * 2, None, 0.2, "use test_size=0"),
        ([0, 1] * 20, [0, 0, 1, 1] * 10, 0, "2 groups, too few for cv=5"),
        ([0, 1] * 20, [0, 1] * 20, 0.2, "groups are too few"),
    ],
)
def test_splits_that_cannot_be_made_say_why(y, groups, test_size, message):
    with pytest.raises(UserError, match=message):
        make_splits(labelled(y, groups), 5, test_size, 0)


def test_text_is_no_formula_and_numbers_stay():
    for text in ("=1+1", "+yes", "-1+2", "@home", "\tx", "\rx"):
        assert as_cell(text) == "'" + text
    for value in ("-1", "+1", -0.5, -1e-07, -np.inf, "<=50K", "-"):
        assert as_cell(value) == str(value)
    write_csv(stream := io.StringIO(), ["=a", "b"], [["x,\ry", None]])
    assert list(csv.reader(io.StringIO(stream.getvalue()))) == [["'=a", "b"], ["x,\ry", ""]]


def test_many_rows_are_prepared_like_few():
    X = np.random.default_rng(0).normal(3, 2, (5000, 2))
    prepared = Preparer.fit(schema_of(Column("a"), Column("b")), X, "standard").transform(X)
    np.testing.assert_allclose(prepared, StandardScaler().fit_transform(X), atol=1e-12)
