"""From a spreadsheet to predictions."""

import io
import shutil
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from cli import Project
from sklearn.compose import make_column_transformer
from sklearn.datasets import dump_svmlight_file, make_classification
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.svm import SVC

from svmbench.sweep.folder import Folder

FILE = "客户 (1).csv"


def customers(n, seed):
    random = np.random.default_rng(seed)
    frame = pd.DataFrame(
        {
            "customer_id": [f"{number:05}" for number in random.permutation(n)],
            "age": random.integers(18, 80, n),
            "spend": random.gamma(2, 40, n).round(2),
            "plan": random.choice(["básico", "<b>pro</b>", "$x$"], n),
        }
    )
    risk = (frame.age - 45) ** 2 / 400 - frame.spend / 60 + (frame.plan == "básico") + random.normal(0, 0.4, n)
    frame.loc[::17, "spend"] = np.nan
    return frame.assign(left=np.where(risk > 1.2, "=left", "None"))


@pytest.fixture(scope="module")
def churn(tmp_path_factory):
    with Project(tmp_path_factory.mktemp("churn")) as project:
        project.write(FILE, "Churn, 2026\n\n" + customers(300, 0).to_csv(index=False, sep=";", decimal=","))
        new = customers(40, 1).drop(columns="left").iloc[:, ::-1]
        new.loc[3, "plan"] = "never seen"
        new.to_csv(project.path / "new.csv", index=False)
        words = ("dataset=file", f"dataset.path={FILE}", "dataset.target=LEFT")
        project.run(*words, "class_weight=balanced", "scoring=roc_auc", "tol=1e-6")
        yield project


def predicted(project, *words):
    printed = project.run("predict", *words).stdout
    return pd.read_csv(io.StringIO(printed), dtype={"customer_id": str}, keep_default_na=False)


def test_predictions_are_those_of_the_winning_pipeline_on_all_rows(churn):
    winner = churn.results().sort_values(["cv_score", "C", "gamma"], ascending=[False, True, True]).iloc[0]
    columns = make_column_transformer(
        (make_pipeline(SimpleImputer(), StandardScaler()), ["age", "spend"]),
        (OneHotEncoder(handle_unknown="ignore"), ["plan"]),
    )
    rows, new = customers(300, 0), pd.read_csv(churn.path / "new.csv", dtype={"customer_id": str})
    svc = SVC(C=winner.C, gamma=winner.gamma, class_weight="balanced", tol=1e-6)
    expected = make_pipeline(columns, svc).fit(rows, rows.left)

    found = predicted(churn, churn.sweeps()[0].name, "new.csv", "scores=true", "keep=[customer_id]")
    assert list(found.customer_id) == list(new.customer_id)
    assert list(found.prediction) == [label.replace("=", "'=") for label in expected.predict(new)]
    np.testing.assert_allclose(found.score_None, expected.decision_function(new), atol=1e-3)


def test_mlflow_loads_the_same_model_in_a_new_process_without_pickle(churn):
    script = """
import mlflow, pandas
from unittest import mock
(run_id,) = mlflow.search_runs(search_all_experiments=True, filter_string="tags.svmbench.has_report = 'true'").run_id
with mock.patch("pickle.load", None), mock.patch("pickle.loads", None):
    model = mlflow.pyfunc.load_model(f"runs:/{run_id}/model")
assert model.metadata.signature.inputs.input_names() == ["age", "spend", "plan"]
print(*model.predict(pandas.read_csv("new.csv")))
"""
    labels = subprocess.check_output([sys.executable, "-c", script], cwd=churn.path, text=True).split()
    assert labels == [label.lstrip("'") for label in predicted(churn, churn.sweeps()[0], "new.csv").prediction]


def test_a_missing_column_is_named(churn):
    pd.read_csv(churn.path / "new.csv").drop(columns="spend").to_csv(churn.path / "short.csv", index=False)
    assert "spend" in churn.run("predict", churn.sweeps()[0], "short.csv", code=2).stderr


def test_changed_data_is_refused_by_name(churn, project):
    project.write(FILE, customers(300, 5).to_csv(index=False))
    message = project.run("reproduce", churn.sweeps()[0], f"dataset.path={FILE}", code=2).stderr
    assert f"{FILE} has changed" in message
    assert not project.sweeps()


@pytest.mark.parametrize(
    "planted", ["_target_: planted.run", "_target_: svmbench.estimator.auto.Auto\n      x: {_target_: planted.run}"]
)
def test_a_stored_config_cannot_name_code(churn, project, planted):
    project.write("planted.py", "open('ran', 'w').close()")
    config = shutil.copytree(churn.sweeps()[0], project.path / "given") / "config.yaml"
    config.write_text(config.read_text().replace("_target_: svmbench.estimator.auto.Auto", planted))
    assert "planted.run" in project.run("reproduce", "given", code=2).stderr
    assert not (project.path / "ran").exists()


def test_libsvm_files_give_scikit_learns_test_accuracy(project):
    X, y = make_classification(300, 6, random_state=0)
    X[200:, -1] = 0  # so the test file is narrower
    dump_svmlight_file(X[:200], 2 * y[:200] - 1, str(project.path / "set"), zero_based=False)
    dump_svmlight_file(X[200:], 2 * y[200:] - 1, str(project.path / "set.t"), zero_based=False)
    project.run("dataset.path=set", "dataset.test_path=set.t", "scale=none", "C=1", "gamma=auto")
    expected = SVC(gamma="auto").fit(X[:200], y[:200])
    assert project.results().test_accuracy[0] == expected.score(X[200:], y[200:])
    assert list(predicted(project, project.sweeps()[0], "set.t").prediction) == list(2 * expected.predict(X[200:]) - 1)


def test_recall_is_the_rare_classes_and_a_files_name_may_start_with_a_tilde(project):
    rows = customers(300, 0).replace({"=left": "churned", "None": "stayed"})
    rows.to_csv(project.path / "~rows.csv", index=False)
    words = ("dataset.path=~rows.csv", "dataset.target=left", "scoring=recall", "C=1", "gamma=0.5", "output_dir=out")
    assert "recall is that of the class 'churned'" in project.run(*words).stdout
    (record,) = Folder(project.path / "out").records()
    churned = {predicted: count for truth, predicted, count in record.test_confusion if truth == 0}
    assert record.test_score == pytest.approx(churned[0] / sum(churned.values()))
    assert len(predicted(project, "out", "~rows.csv")) == 300

    results = project.path / "out" / "results.csv"
    results.write_text(results.read_text().partition("\n")[0])
    assert "no results to compare" in project.run("reproduce", "out", code=2).stderr
