"""LIBSVM files, OpenML and the packaged sets."""

import gzip
import hashlib
import json
from urllib.error import URLError

import numpy as np
import pytest
from scipy.sparse import issparse
from sklearn.datasets import load_iris

from svmbench.data.load import load_dataset
from svmbench.data.new_rows import read_new_rows, rows_from_frame
from svmbench.data.prepare import scaling_note
from svmbench.errors import UserError
from svmbench.settings import DatasetSpec


def load(folder, train, test=None, **keys):
    (folder / "train").write_text(train)
    (folder / "train.t").write_text(test or "")
    return load_dataset(DatasetSpec("file", str(folder / "train"), test and str(folder / "train.t"), **keys))


def test_comments_signs_and_a_narrower_test_file(tmp_path):
    dataset = load(tmp_path, "# made up\n-1\n+1 1:0.5 3:2 # first\n\n-1 qid:4 2:1e1\n", "1 1:7\n")
    assert dataset.X.tolist() == [[0, 0, 0], [0.5, 0, 2], [0, 10, 0], [7, 0, 0]]
    assert (dataset.schema.classes, dataset.y.tolist(), dataset.n_fixed_test) == (("-1", "+1"), [0, 1, 0, 1], 1)


def test_both_files_share_one_index_base_and_width(tmp_path):
    dataset = load(tmp_path, "0 1:1\n1 1:2\n", "0 0:3 2:4\n")
    assert dataset.X.tolist() == [[0, 1, 0], [0, 2, 0], [3, 0, 4]]
    assert dataset.schema.names == ["0", "1", "2"]


def test_new_rows_use_the_training_files_base_and_width(tmp_path):
    schema = load(tmp_path, "0 1:1\n1 2:2\n").schema
    (new := tmp_path / "new").write_text("0 2:5 9:1\n1:3\n")
    assert read_new_rows(str(new), schema)[0].tolist() == [[0, 5], [3, 0]]
    new.write_text("0 1:5\n0 0:1\n")
    with pytest.raises(UserError, match="new, row 2: it has a feature 0"):
        read_new_rows(str(new), schema)


def test_wide_data_stays_sparse_with_a_small_schema(tmp_path):
    dataset = load(tmp_path, "".join(f"{i % 2} {i + 1}:2 1000000:1\n" for i in range(20)))
    assert issparse(dataset.X)
    assert (dataset.X.shape, dataset.X[7, 7], dataset.X.nnz) == ((20, 1_000_000), 2, 40)
    assert len(json.dumps(dataset.schema.to_json())) < 300
    assert "not shifted" in scaling_note(dataset, "standard")
    assert (rows_from_frame(dataset.X, dataset.schema) != dataset.X).nnz == 0


@pytest.mark.parametrize(
    ("last_line", "message"),
    [
        ("1 2:1 1:1", "row 4.*rising indices"),
        ("1 1:x", "row 4"),
        ("1 2:inf", "row 4, feature 2.*infinite"),
        ("1 900000000:1", "limit is 20,000,000"),
    ],
)
def test_a_bad_libsvm_row_is_named(tmp_path, last_line, message):
    with pytest.raises(UserError, match=message):
        load(tmp_path, f"0 1:1\n\n1 1:2\n{last_line}\n0 1:3\n")


@pytest.mark.parametrize(
    ("name", "shape", "n_classes"),
    [
        ("iris", (150, 4), 3),
        ("wine", (178, 13), 3),
        ("breast_cancer", (569, 30), 2),
        ("digits", (1797, 64), 10),
        ("moons", (300, 2), 2),
        ("circles", (300, 2), 2),
    ],
)
def test_packaged_sets(name, shape, n_classes):
    dataset = load_dataset(DatasetSpec(name))
    assert (dataset.X.shape, len(dataset.schema.classes)) == (shape, n_classes)
    assert dataset.fingerprint == load_dataset(DatasetSpec(name)).fingerprint


def test_iris_sepal_is_the_first_two_columns():
    np.testing.assert_array_equal(load_dataset(DatasetSpec("iris_sepal")).X, load_iris().data[:, :2])


def test_a_path_is_not_ignored_beside_a_packaged_set():
    with pytest.raises(UserError, match="needs dataset=file"):
        load_dataset(DatasetSpec("iris", path="churn.csv"))


@pytest.fixture
def offline_cache(tmp_path, monkeypatch):
    def refuse(*arguments, **keywords):
        raise URLError("offline")

    monkeypatch.setattr("sklearn.datasets._openml.urlopen", refuse)
    monkeypatch.setenv("SCIKIT_LEARN_DATA", str(tmp_path))
    return tmp_path / "openml" / "openml.org"


def cache_toy(cache, arff_format, rows):
    arff = f"@relation toy\n@attribute x numeric\n@attribute c {{0,7}}\n@attribute y {{n,p}}\n@data\n{rows}"
    about = {"id": "5", "name": "toy", "version": "1", "status": "active", "format": arff_format}
    about |= {"url": "http://localhost/toy", "md5_checksum": hashlib.md5(arff.encode()).hexdigest()}
    flags = {"is_ignore": "false", "is_row_identifier": "false", "number_of_missing_values": "0"}
    features = [
        {"index": str(i), "name": name, "data_type": kind, "is_target": str(name == "y").lower(), **flags}
        for i, (name, kind) in enumerate([("x", "numeric"), ("c", "nominal"), ("y", "nominal")])
    ]
    answers = {
        "list/data_name/toy/limit/2/status/active/": {"data": {"dataset": [{"did": 5, "version": 1}]}},
        "5": {"data_set_description": {**about, "description": ""}},
        "features/5": {"data_features": {"feature": features}},
        "qualities/5": {"data_qualities": {"quality": [{"name": "NumberOfInstances", "value": "2"}]}},
    }
    files = {f"api/v1/json/data/{path}": json.dumps(answer) for path, answer in answers.items()}
    for path, text in (files | {"toy": arff}).items():
        (cache / f"{path}.gz").parent.mkdir(parents=True, exist_ok=True)
        (cache / f"{path}.gz").write_bytes(gzip.compress(text.encode(), mtime=0))


@pytest.mark.parametrize("keys", [{"name": "toy"}, {"id": 5}])
def test_openml_from_the_cache(offline_cache, keys):
    cache_toy(offline_cache, "ARFF", "1.5,7,p\n2.5,0,n\n")
    dataset = load_dataset(DatasetSpec("openml", **keys))
    assert (dataset.name, dataset.schema.categorical, dataset.y.tolist()) == ("toy", (1,), [1, 0])
    assert dataset.X.tolist() == [[1.5, 1], [2.5, 0]]


def test_sparse_openml(offline_cache):
    cache_toy(offline_cache, "Sparse_ARFF", "{0 1.5,1 7,2 p}\n{0 2.5}\n")
    dataset = load_dataset(DatasetSpec("openml", id=5))
    assert (dataset.X[:, 0].tolist(), dataset.y.tolist()) == ([1.5, 2.5], [1, 0])


def test_openml_offline(offline_cache):
    with pytest.raises(UserError, match=r"cannot be reached.*dataset=file"):
        load_dataset(DatasetSpec("openml", name="toy"))
