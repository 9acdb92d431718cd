import json
import pickle

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet
import pytest
from tables import BASE, N, cycle

from svmbench.data.dataset import UNSEEN, Schema
from svmbench.data.load import load_dataset
from svmbench.errors import UserError
from svmbench.settings import DatasetSpec


@pytest.mark.parametrize(
    ("name", "cells", "reason"),
    [
        ("n", range(1, N + 1), "row numbers or identifiers"),
        ("n", np.random.default_rng(0).permutation(N) + 500, "row numbers or identifiers"),
        ("account", [4_000_000_000 + 7919 * i for i in range(N)], "row numbers or identifiers"),
        ("PatientID", cycle(17, 4, 256), "identifiers"),
        ("code", [f"C-{i}" for i in range(N)], "identifiers"),
        ("ticket", [f"PC{i}" if i % 5 < 2 else str(i) for i in range(N)], "identifiers"),
        ("joined", cycle("2024-01-31", "2024-02-01"), "dates or times"),
        ("joined", cycle("31.01.2024", "1 Feb 2024", "2/3/24 10:00"), "dates or times"),
        ("order_date", cycle(20240131, 20240201), "dates or times"),
        ("joined", range(44197, 44197 + 17 * N, 17), "dates or times"),
        ("born", cycle(19820101, 19991231), "dates or times"),
        ("customer_no", range(5000, 5000 + 3 * N, 3), "row numbers or identifiers"),
        ("n", ["", *range(1, N)], "row numbers or identifiers"),
        ("note", [f"called {i} times about a bill" for i in range(N)], "free text"),
        ("spare", cycle(""), "empty"),
    ],
)
def test_what_is_no_feature_is_left_out_and_named(load, name, cells, reason):
    dataset = load({name: cells})
    assert dataset.schema.names == ["x"]
    assert f"Left out as {reason}: {name}" in dataset.summary


@pytest.mark.parametrize(
    ("name", "cells", "values"),
    [
        ("has_phone", cycle(0, 1), cycle(0, 1)),
        ("paid", [i * i for i in range(N)], [i * i for i in range(N)]),
        ("sales_to_date", cycle(30_000, 90_000), cycle(30_000, 90_000)),
        ("share", cycle("5%", "12.5 %"), cycle(0.05, 0.125)),
        ("dose", cycle("1", "None", "-"), cycle(1, np.nan, np.nan)),
    ],
)
def test_numbers(load, name, cells, values):
    np.testing.assert_array_equal(load({name: cells}).X[:, 1], values)


@pytest.mark.parametrize(
    ("cells", "categories", "codes"),
    [
        (("Yes", "yes ", "No", "no"), ("no", "yes"), (1, 1, 0, 0)),
        (("AA", "Aa", "aa"), ("AA", "Aa", "aa"), (0, 1, 2)),
        (("AA", "Aa", "aa", "unknown"), ("AA", "Aa", "aa", "unknown"), (0, 1, 2, 3)),
        (("AaBb", "aabb"), ("AaBb", "aabb"), (0, 1)),
        (("Y", "y", "N"), ("n", "y"), (1, 1, 0)),
        (("None", "Brick", "", "n/a"), ("brick", "none"), (1, 0, np.nan, np.nan)),
        (("NA", "EU", ""), ("EU", "NA"), (1, 0, np.nan)),
        (("2", "4", "more"), ("2", "4", "more"), (0, 1, 2)),
    ],
)
def test_categories(load, cells, categories, codes):
    dataset = load({"c": cycle(*cells)})
    assert dataset.schema.columns[1].categories == categories
    np.testing.assert_array_equal(dataset.X[:, 1], cycle(*codes))


@pytest.mark.parametrize(
    "cells",
    [
        [*cycle(1, 2, 3)[1:], "two"],
        [*cycle(0, 1, 2)[3:], *["unknown"] * 3],
        [f"{i} kg" for i in range(N)],
        [*range(20), *["pending"] * 40],
    ],
)
def test_words_never_turn_numbers_into_categories_unasked(load, cells):
    with pytest.raises(UserError, match=r"column 'c'.*not a number"):
        load({"c": cells})
    assert load({"c": cells}, categorical=("c",)).schema.categorical == (1,)
    assert load({"c": cells}, drop=("C",)).schema.names == ["x"]


@pytest.mark.parametrize(
    ("cells", "classes", "n_rows"),
    [
        (("None", "Mild"), ("Mild", "None"), N),
        (("NA", "EU"), ("EU", "NA"), N),
        (("10", "9", "-1"), ("-1", "9", "10"), N),
        (("1", "1", "1.0", "0"), ("0", "1"), N),
        (("1.1", "1.10"), ("1.1", "1.10"), N),
        (("yes", "yes", " Yes", "no"), ("no", "yes"), N),
        (("A", "a"), ("A", "a"), N),
        (("0", "1", "NA"), ("0", "1"), 40),
        (("a", "b", "", "?"), ("a", "b"), 30),
    ],
)
def test_labels(load, cells, classes, n_rows):
    dataset = load({"y": cycle(*cells)})
    assert (dataset.schema.classes, len(dataset.y), len(dataset.X)) == (classes, n_rows, n_rows)
    assert any(f"Left out {N - n_rows} rows" in line for line in dataset.summary) == (n_rows < N)


@pytest.mark.parametrize(
    ("columns", "keys", "message"),
    [
        ({}, {"target": None}, r"dataset.target=NAME. Likely: y \(2 values\)\."),
        ({}, {"target": "x"}, "continuous"),
        ({"y": cycle("a")}, {}, "only one class, 'a'"),
        ({"x": np.arange(2002) / 7, "y": np.arange(2002) // 2}, {}, "limit is 1,000 classes"),
        ({}, {"drop": ("x",)}, "no column to learn from"),
        ({}, {"drop": ("z",)}, r"no column 'z' \(dataset.drop\)"),
        ({"g": cycle("p", "")}, {"groups": "g"}, "row 3, column 'g'.*no group"),
    ],
)
def test_messages_name_the_cause(load, columns, keys, message):
    with pytest.raises(UserError, match=message):
        load(columns, **keys)


def test_a_measurement_that_looks_like_a_counter_can_be_kept(load):
    assert load({"price": range(100, 100 + N)}, numeric=("Price",)).X[:, 1].tolist() == list(range(100, 100 + N))


def test_a_long_table_is_judged_as_a_short_one(tmp_path):
    n = 30_000
    rows = np.arange(n)
    columns = {"y": rows % 2, "x": rows / 7, "ref": [f"r{i}" for i in rows], "shop": [f"s{i % 9000}" for i in rows]}
    pd.DataFrame(columns | {"day": "2024-01-31", "fee": [f"${i * 3.7:.2f}" for i in rows]}).to_csv(
        tmp_path / "t", index=False
    )
    assert load_dataset(DatasetSpec("file", str(tmp_path / "t"), target="y")).schema.names == ["x", "shop", "fee"]


def test_parquet_columns_of_other_types_are_left_out_or_refused(tmp_path):
    frame = pd.DataFrame(BASE | {"month": pd.period_range("2020-01", periods=N, freq="M"), "tags": [[1]] * N})
    table = pa.Table.from_pandas(frame).append_column("key", pa.array([b"\xff" * 16] * N, pa.binary(16)))
    pyarrow.parquet.write_table(table, path := str(tmp_path / "t"))
    assert load_dataset(DatasetSpec("file", path, target="y")).schema.names == ["x"]
    for target, message in ((None, "Likely: y"), ("tags", "not numbers or text")):
        with pytest.raises(UserError, match=message):
            load_dataset(DatasetSpec("file", path, target=target))


@pytest.mark.parametrize(
    ("cells", "named", "positive"),
    [
        (("stayed", "stayed", "churned"), None, "churned"),
        (("stayed", "stayed", "churned"), "Stayed", "stayed"),
        (("yes", "yes", "no"), None, "yes"),
        (("1", "1", "0"), None, "1"),
    ],
)
def test_the_positive_class(load, cells, named, positive):
    dataset = load({"y": cycle(*cells)}, positive=named)
    assert dataset.schema.classes[dataset.positive] == positive


def test_a_test_file_is_appended_in_the_training_files_terms(load, save):
    test = save({"Y": ["b", "a"], "c": ["v", "new"], "x": [1, 2]}, "test.csv")
    dataset = load({"c": cycle("u", "v")}, test_path=test)
    assert (dataset.n_fixed_test, dataset.n_encoded_features) == (2, 3)
    assert (dataset.X[-2:].tolist(), dataset.y[-2:].tolist()) == ([[1, 1], [2, UNSEEN]], [1, 0])


def test_a_test_file_may_hold_no_new_class_and_no_training_group(load, save):
    with pytest.raises(UserError, match=r"test\.csv, row 3, column 'y': 'c' is not a class"):
        load({}, test_path=save({"x": [1, 2], "y": ["a", "c"]}, "test.csv"))
    with pytest.raises(UserError, match=r"test\.csv, row 2, column 'g': 'q' is also a group"):
        load({"g": cycle("p", "q")}, groups="g", test_path=save({"x": [1], "y": "a", "g": "q"}, "test.csv"))


def test_groups_are_no_feature_and_everything_can_be_saved(load):
    dataset = load({"g": cycle("q", "p", "r"), "c": cycle("u", "")}, groups="g")
    assert (dataset.schema.names, dataset.groups.tolist()) == (["x", "c"], cycle(1, 0, 2))
    assert Schema.from_json(json.loads(json.dumps(dataset.schema.to_json()))) == dataset.schema
    assert pickle.loads(pickle.dumps(dataset)).schema == dataset.schema
