import json
import pickle

import numpy as np
import pandas as pd
import pytest

from svmbench.data.dataset import UNSEEN, Schema
from svmbench.data.load import load_dataset
from svmbench.data.new_rows import read_new_rows, rows_from_frame
from svmbench.errors import UserError
from svmbench.settings import DatasetSpec

N = 60
BASE = {"x": np.linspace(0.5, 9.5, N), "y": ["a", "b"] * (N // 2)}


def cycle(*cells):
    return [cells[i % len(cells)] for i in range(N)]


@pytest.fixture
def save(tmp_path):
    def write(columns, name="table.csv"):
        pd.DataFrame(columns).to_csv(tmp_path / name, index=False)
        return str(tmp_path / name)

    return write


@pytest.fixture
def load(save):
    return lambda columns, **keys: load_dataset(DatasetSpec("file", save(BASE | columns), **{"target": "y"} | keys))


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
    "cells", [[*cycle(1, 2, 3)[1:], "two"], [f"{i} kg" for i in range(N)], [*range(20), *["pending"] * 40]]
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


def test_new_rows_and_a_frame_of_them_agree(load, tmp_path):
    columns = {"zone": cycle("01", "2", "1.50"), "vip": cycle("TRUE", "FALSE"), "roof": cycle("None", "Tile")}
    schema = load(columns, categorical=("zone",)).schema
    path = tmp_path / "new.csv"
    path.write_text("id, roof ,VIP,zone,x\n007,None,TRUE,01,3\n008,Slate,FALSE,1.50,\n009,Tile,TRUE,,-1\n")
    expected = [[3, 0, 1, 0], [np.nan, 1, 0, UNSEEN], [-1, np.nan, 1, 1]]
    X, kept = read_new_rows(str(path), schema, keep=["id"])
    np.testing.assert_array_equal(X, expected)
    np.testing.assert_array_equal(rows_from_frame(pd.read_csv(path), schema), expected)
    assert kept == {"id": ["007", "008", "009"]}


def test_new_rows_must_have_every_column_and_real_numbers(load, save):
    schema = load({"u": cycle(1, 5), "v": cycle(2, 7)}).schema
    with pytest.raises(UserError, match="lacks 2 columns of the training data: u, v"):
        read_new_rows(save({"x": [1], "w": [2]}, "new.csv"), schema)
    with pytest.raises(UserError, match="row 2, column 'v': 'high' is not a number"):
        read_new_rows(save({"x": [1], "u": [2], "v": ["high"]}, "new.csv"), schema)
    assert rows_from_frame(np.array([[1, 2, 3]]), schema).tolist() == [[1, 2, 3]]
    with pytest.raises(UserError, match="rows of 3 values"):
        rows_from_frame(np.ones((1, 2)), schema)


def test_new_rows_inherit_a_decimal_comma(tmp_path):
    (tmp_path / "old").write_text("x;z;y\n0,5;1;a\n1,25;2;b\n")
    (tmp_path / "new").write_text("x;z\n1,234;1.234\n")
    schema = load_dataset(DatasetSpec("file", str(tmp_path / "old"), target="y")).schema
    assert read_new_rows(str(tmp_path / "new"), schema)[0].tolist() == [[1.234, 1234]]


@pytest.mark.parametrize("name", ["body mass", "Body Mass (kg, dry)"])
def test_new_rows_of_a_single_column(load, save, name):
    schema = load({name: cycle(1.5, 2.5)}, drop=("x",)).schema
    assert read_new_rows(save({name: [3, 4.5]}, "new.csv"), schema)[0].tolist() == [[3], [4.5]]
