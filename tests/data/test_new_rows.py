import numpy as np
import pandas as pd
import pytest
from tables import BASE, cycle

from svmbench.data.dataset import UNSEEN
from svmbench.data.load import load_dataset
from svmbench.data.new_rows import read_new_rows, rows_from_frame
from svmbench.errors import UserError
from svmbench.settings import DatasetSpec


def test_new_rows_and_a_frame_of_them_agree(load, tmp_path):
    columns = {"zone": cycle("01", "2", "1.50"), "vip": cycle("TRUE", "FALSE"), "roof": cycle("None", "Tile")}
    schema = load(columns, categorical=("zone",)).schema
    path = tmp_path / "new.csv"
    path.write_text("id, roof ,VIP,zone,x\n007,None,TRUE,01,3\n008,Slate,FALSE,1.50,\n009,Tile,TRUE,,-1\n")
    expected = [[3, 0, 1, 0], [np.nan, 1, 0, UNSEEN], [-1, np.nan, 1, 1]]
    X, kept, notes = read_new_rows(str(path), schema, keep=["id"])
    np.testing.assert_array_equal(X, expected)
    np.testing.assert_array_equal(rows_from_frame(pd.read_csv(path), schema), expected)
    assert kept == {"id": ["007", "008", "009"]}
    assert notes == ["new.csv: in 1 row, 'roof' has a value not seen in training: Slate"]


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


@pytest.mark.parametrize(("trained", "new"), [(("5%", "60%"), "45"), ((5, 60), "45%")])
def test_a_percent_sign_on_one_side_only_is_an_error(load, save, trained, new):
    with pytest.raises(UserError, match=r"row 2, column 'off'.*% sign"):
        read_new_rows(save({"x": [1], "off": [new]}, "new.csv"), load({"off": cycle(*trained)}).schema)


@pytest.mark.parametrize(("trained", "new"), [(("5%", "60%"), "0.45"), ((0.05, 0.6), "45%")])
def test_a_share_and_a_percentage_are_the_same(load, save, trained, new):
    assert (
        read_new_rows(save({"x": [1], "off": [new]}, "new.csv"), load({"off": cycle(*trained)}).schema).X[0, 1] == 0.45
    )


@pytest.mark.parametrize(
    ("encoding", "named", "towns"),
    [("gbk", False, ("上海", "北京")), ("cp1251", True, ("казань", "москва")), ("latin-1", True, ("köln", "münchen"))],
)
def test_a_few_new_rows_are_read_in_the_training_files_encoding(tmp_path, encoding, named, towns):
    pd.DataFrame(BASE | {"town": cycle(*towns)}).to_csv(tmp_path / "old", index=False, encoding=encoding)
    spec = DatasetSpec("file", str(tmp_path / "old"), target="y", encoding=encoding if named else None)
    schema = load_dataset(spec).schema
    for saved_as in (encoding, "utf-8", "utf-16"):
        for code, town in enumerate(towns):
            (tmp_path / "new").write_text(f"x,town\n1,{town}\n", encoding=saved_as)
            assert read_new_rows(str(tmp_path / "new"), schema).X.tolist() == [[1, code]]


def test_short_codes_match_in_another_case_and_skipped_rows_are_named(load, tmp_path):
    (tmp_path / "new").write_text("x,state\n1,ca\n,\n2,NY\n3,Total\n")
    X, _, notes = read_new_rows(str(tmp_path / "new"), load({"state": cycle("CA", "NY")}).schema)
    assert X.tolist() == [[1, 0], [2, 1]]
    assert notes == ["Left out row 5, which holds totals.", "No prediction is made for 1 blank row among the others."]
