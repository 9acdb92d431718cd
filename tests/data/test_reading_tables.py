"""One small table, saved in many ways, must always give the numbers that are written here."""

import bz2
import gzip
import io

import numpy as np
import openpyxl
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from svmbench.data.load import load_dataset
from svmbench.errors import UserError
from svmbench.settings import DatasetSpec

CLEAN = "age,balance,city,left\n31,1200.5,Oslo,no\n45,-3.25,New York,yes\n27,,Oslo,no\n58,0.125,Lima,yes\n"
X = [[31, 1200.5, 2], [45, -3.25, 1], [27, np.nan, 2], [58, 0.125, 0]]
EUROPEAN = CLEAN.replace(",", ";").replace(".", ",")
HEADER, BODY = CLEAN.split("\n", 1)


def load(folder, content, name="churn.csv", target="left", **keys):
    (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return load_dataset(DatasetSpec("file", str(folder / name), target=target, **keys))


def workbook():
    book = openpyxl.Workbook()
    book.active.append(["Read me first"])
    sheet = book.create_sheet("Customers")
    sheet.append([None, "Churn in March"])
    sheet.append([])
    frame = pd.read_csv(io.StringIO(CLEAN))
    for row in [list(frame), *frame.astype(object).where(frame.notna(), None).to_numpy().tolist()]:
        sheet.append([None, *row])
    book.save(stream := io.BytesIO())
    return stream.getvalue()


SAVED = {
    "clean": CLEAN,
    "tabs": CLEAN.replace(",", "\t"),
    "spaces": CLEAN.replace(",,", ",NA,").replace("New York", '"New York"').replace(",", "  "),
    "decimal commas": EUROPEAN,
    "thousands points": EUROPEAN.replace("1200,5", "1.200,5"),
    "thousands commas": CLEAN.replace("1200.5", '"1,200.5"'),
    "accounting": CLEAN.replace("1200.5", "$1200.5").replace("-3.25", "($3.25)"),
    "minus sign": CLEAN.replace("-", "−"),
    "byte-order mark": CLEAN.encode("utf-8-sig"),
    "utf-16": CLEAN.replace(",", "\t").encode("utf-16"),
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "blank rows": CLEAN.replace("no\n", "no\n\n,,,\n  \n"),
    "title": "Churn, March\n\n" + CLEAN,
    "sep line": "sep=;\n" + EUROPEAN,
    "total": CLEAN + "Total,1197.375,,\n",
    "subtotal": CLEAN + "Subtotal,1197.375,,\n",
    "quoted decimal commas": CLEAN.replace("1200.5", '"1200,5"')
    .replace("-3.25", '"-3,25"')
    .replace("0.125", '"0,125"'),
    "padding": CLEAN.replace(",", " , ").replace("New York ", '"New York"'),
    "letter case": CLEAN.replace("left", "LEFT").replace("27,,Oslo", "27,,OSLO"),
    "trailing separator": HEADER + "\n" + BODY.replace("\n", ",\n"),
    "trailing separator in the header": HEADER + ",\n" + BODY,
    "r row names": HEADER + "\n" + "".join(f'"{i}",{row}\n' for i, row in enumerate(BODY.splitlines(), 1)),
    "pandas index": pd.read_csv(io.StringIO(CLEAN)).to_csv(),
    "line break in the header": CLEAN.replace("age", '"age\n"'),
    "line break in a cell": CLEAN.replace("New York", '"New\nYork"'),
    **{f"missing as {word}": CLEAN.replace(",,", f",{word},") for word in ("NA", "n/a", "?", "#DIV/0!")},
    "gzip": gzip.compress(CLEAN.encode(), mtime=0),
    "bzip2": bz2.compress(CLEAN.encode()),
    "excel": workbook(),
    "parquet": pd.read_csv(io.StringIO(CLEAN), dtype={"city": "category"}).to_parquet(),
    "arff": "% churn\n@relation churn\n@attribute age numeric\n@attribute balance integer\n"
    "@attribute city {Oslo,'New York',Lima}\n@attribute left {yes,no}\n@data\n"
    + BODY.replace(",,", ",?,").replace("New York", "'New York'"),
}


@pytest.mark.parametrize("form", SAVED)
def test_every_way_of_saving_gives_the_same_data(tmp_path, form):
    dataset = load(tmp_path, SAVED[form], name="no extension")
    np.testing.assert_array_equal(dataset.X, X)
    assert dataset.schema.names == ["age", "balance", "city"]
    assert [dataset.schema.classes[code] for code in dataset.y] == ["no", "yes", "no", "yes"]
    assert dataset.fingerprint == load(tmp_path, CLEAN).fingerprint


@pytest.mark.parametrize("change", [("31", "32"), ("Oslo,no", "Oslo,yes"), ("age", "size"), ("Lima", "Kyiv")])
def test_other_content_has_another_fingerprint(tmp_path, change):
    assert load(tmp_path, CLEAN.replace(*change, 1)).fingerprint != load(tmp_path, CLEAN).fingerprint


@pytest.mark.parametrize(
    ("encoding", "header", "labels"),
    [
        ("cp1252", ["größe", "catégorie"], ("réduit", "élevé")),
        ("big5", ["年齡", "類別"], ("惡性", "良性")),
        ("gbk", ["年龄", "类别"], ("恶性", "良性")),
        ("utf-8", ["年龄", "類別"], ("é", "良性")),
    ],
)
def test_windows_encodings(tmp_path, encoding, header, labels):
    text = ",".join(header) + "\n" + "".join(f"{i}.5,{labels[i % 2]}\n" for i in range(12))
    schema = load(tmp_path, text.encode(encoding), target=header[1]).schema
    assert (schema.names, schema.classes) == (header[:1], labels)


def test_a_named_encoding_is_used(tmp_path):
    content = CLEAN.replace("yes", "да").encode("cp1251")
    assert load(tmp_path, content, encoding="cp1251").schema.classes == ("no", "да")
    with pytest.raises(UserError, match="cannot be read as utf-8"):
        load(tmp_path, content, encoding="utf-8")


def test_home_is_expanded_and_kept_out_of_the_summary(tmp_path, monkeypatch):
    for variable in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(variable, str(tmp_path))
    (tmp_path / "資料 (1).csv.gz").write_bytes(SAVED["gzip"])
    dataset = load_dataset(DatasetSpec("file", "~/資料 (1).csv.gz", target="left"))
    assert dataset.name == "資料 (1)"
    assert str(tmp_path) not in "".join(dataset.summary)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "is empty"),
        (HEADER, "no rows of data"),
        ("Title\n\n" + CLEAN.replace("45", "about 45"), r"row 5, column 'age'.*dataset.categorical=\[age\]"),
        (CLEAN.replace("0.125", "inf"), "row 5, column 'balance'.*infinite"),
        (CLEAN.replace("-3.25", "3%"), "row 3, column 'balance'.*not a number"),
        (CLEAN.replace("New York", "New York, NY"), "row 3: it has 5 cells"),
        (CLEAN.replace("27,,", "27,"), "row 4: it has 3 cells"),
        (CLEAN.replace("York,yes", 'York,"yes'), "row 3: a quotation mark"),
        (CLEAN.replace("age", "left"), "two columns named 'left'"),
        (CLEAN + CLEAN, "row 6, column 'left'.*column's name"),
        (CLEAN.replace("left", "lefty"), "Did you mean 'lefty'"),
        (BODY, "add a row of column names"),
        ("a;left\n1.234;x\n987;y\n", "row 2, column 'a'.*decimal mark or a thousands separator"),
        (SAVED["arff"].replace("Lima,yes", "Lima,5%"), "row 4 below @data.*5%"),
        (SAVED["gzip"][:-12], "cannot be unpacked"),
    ],
)
def test_what_is_ambiguous_or_broken_is_named(tmp_path, content, message):
    with pytest.raises(UserError, match=r"churn\.csv.*" + message):
        load(tmp_path, content)


def test_a_missing_file_suggests_its_neighbour(tmp_path):
    (tmp_path / "churn.csv").touch()
    with pytest.raises(UserError, match=r"Did you mean 'churn\.csv'"):
        load_dataset(DatasetSpec("file", str(tmp_path / "chrun.csv")))


def test_a_file_too_large_for_memory_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr("psutil.virtual_memory", lambda: type("Memory", (), {"available": 10}))
    with pytest.raises(UserError, match="sample of its rows"):
        load(tmp_path, CLEAN)


def test_a_label_that_equals_the_targets_name_is_not_the_header(tmp_path):
    dataset = load(tmp_path, ",x,spam\n0,1.5,spam\n1,2.5,ham\n2,3.5,spam\n", target="spam")
    assert dataset.y.tolist() == [1, 0, 1]


@settings(derandomize=True, max_examples=40, deadline=None, database=None)
@given(
    cents=st.lists(st.integers(-(10**10), 10**10), min_size=2, max_size=6),
    style=st.sampled_from([(",", ".", ""), (";", ",", ""), (";", ",", "."), ("\t", ".", ","), (";", ",", " ")]),
)
def test_numbers_survive_any_locale(tmp_path_factory, cents, style):
    delimiter, decimal, thousands = style
    cells = [f"{c / 100:,.2f}".translate({ord(","): thousands, ord("."): decimal}) for c in cents]
    text = f"x{delimiter}left\n" + "".join(f"{cell}{delimiter}{i % 2}\n" for i, cell in enumerate(cells))
    assert load(tmp_path_factory.getbasetemp(), text).X[:, 0].tolist() == [c / 100 for c in cents]


def test_a_merged_cell_holds_for_each_of_its_rows(tmp_path):
    book = openpyxl.Workbook()
    for row in [("x", "left"), (0.5, 1), (1.5, None), (2.5, 0)]:
        book.active.append(row)
    book.active.merge_cells("B2:B3")
    book.save(stream := io.BytesIO())
    dataset = load(tmp_path, stream.getvalue())
    assert (dataset.schema.classes, dataset.y.tolist()) == (("0", "1"), [1, 1, 0])


def test_parquet_keeps_its_types(tmp_path):
    columns = {"zone": pd.Categorical([7, 3]), "day": pd.to_datetime(["2024-01-31"] * 2), "left": [1, 0]}
    dataset = load(tmp_path, pd.DataFrame(columns, index=[9, 2]).to_parquet())
    assert [(column.name, column.categories) for column in dataset.schema.columns] == [("zone", ("3", "7"))]


def test_rows_far_below_the_header_are_read_like_the_first(tmp_path):
    text = "x,left\n" + "0.5,no\n1.5,yes\n" * 150
    assert load(tmp_path, text + '"1,234.5",no\n').X[-2:, 0].tolist() == [1.5, 1234.5]
    with pytest.raises(UserError, match="row 302, column 'x': 'low' is not a number"):
        load(tmp_path, text + "low,no\n")


def test_a_cell_too_many_in_each_row_does_not_shift_the_columns(tmp_path):
    with pytest.raises(UserError, match="row 2: it has 4 cells, and the header"):
        load(tmp_path, "left,kids,height\n0,2,1,61\n1,0,1,80\n0,1,1,75\n")


def test_a_quoted_comma_in_one_column_does_not_multiply_another(tmp_path):
    content = 'lat,answers,left\n56.849,"3,5",no\n41.171,"1,2",yes\n'
    with pytest.raises(UserError, match=r"'56\.849' could have a decimal mark"):
        load(tmp_path, content)
    for key in ("drop", "categorical"):
        assert load(tmp_path, content, **{key: ("answers",)}).X[:, 0].tolist() == [56.849, 41.171]
