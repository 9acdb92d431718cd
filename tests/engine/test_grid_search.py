"""`svmbench.GridSearchCV` beside scikit-learn's."""

import pickle

import numpy as np
import pandas as pd
import pytest
from oracle import blobs
from scipy import sparse
from sklearn import model_selection, svm
from sklearn.compose import make_column_transformer
from sklearn.decomposition import PCA
from sklearn.exceptions import ConvergenceWarning, FitFailedWarning
from sklearn.metrics import fbeta_score, make_scorer
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler, OneHotEncoder, StandardScaler

import svmbench
from svmbench.engine import chains

GRID = {"svc__C": [100, 0.1, 3], "svc__gamma": np.array([0.01, 0.3])}


def scaled(SVC):
    return make_pipeline(StandardScaler(), SVC(tol=1e-6))


def both(build, grid, X, y, fit=None, **options):
    searches = ((svmbench.GridSearchCV, svmbench.SVC), (model_selection.GridSearchCV, svm.SVC))
    return [search(build(SVC), grid, **options).fit(X, y, **(fit or {})) for search, SVC in searches]


def assert_same(ours, theirs):
    assert list(ours.cv_results_) == list(theirs.cv_results_)
    for key, expected in theirs.cv_results_.items():
        if "_test_" in key or "_train_" in key:
            np.testing.assert_allclose(ours.cv_results_[key], expected, atol=1e-6, err_msg=key)
    for name in ("best_index_", "n_splits_", "multimetric_", "best_score_", "n_features_in_"):
        assert getattr(ours, name, None) == pytest.approx(getattr(theirs, name, None)), name


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"scoring": "roc_auc", "return_train_score": True, "n_jobs": 1},
        {"scoring": make_scorer(fbeta_score, beta=2), "refit": False},
        {"scoring": ["accuracy", "average_precision"], "refit": "accuracy"},
        {"scoring": lambda model, X, y: model.score(X, y) - model[-1].n_support_.sum() / 1e3},
        {"refit": lambda results: 2, "cv": model_selection.ShuffleSplit(3, random_state=0)},
    ],
)
def test_results_match(options):
    assert_same(*both(scaled, GRID, *blobs(200, separation=0.5), **options))


def test_lists_of_grids_that_change_earlier_steps_and_groups():
    X, y = blobs(240, n_features=6, n_classes=3, separation=0.6)
    grids = [
        {"pca__n_components": [2, 4], "svc__kernel": ["linear"], "svc__C": [0.1, 1]},
        {"standardscaler": [MinMaxScaler(), "passthrough"], "svc__C": [1, 10], "svc__class_weight": [{0: 2}]},
    ]

    def build(SVC):
        return make_pipeline(StandardScaler(), PCA(), SVC(tol=1e-6))

    assert_same(*both(build, grids, X, y, {"groups": np.arange(240) % 7}, cv=model_selection.GroupKFold(3)))


def test_frames_text_labels_and_pickling():
    X, y = blobs(150)
    frame = pd.DataFrame(X, columns=list("abcd")).assign(kind=np.where(X[:, 0] > 0, "p", "q"))
    labels = pd.Series(y).map({0: "no", 1: "yes"})

    def build(SVC):
        columns = make_column_transformer((OneHotEncoder(), ["kind"]), remainder=StandardScaler())
        return make_pipeline(columns, SVC(tol=1e-6))

    ours, theirs = both(build, GRID, frame, labels)
    assert_same(ours, theirs)
    np.testing.assert_array_equal(pickle.loads(pickle.dumps(ours)).predict(frame), theirs.predict(frame))


@pytest.mark.parametrize("memory", [2**30, 2**16])
@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
def test_wide_data_scores_the_same_with_or_without_room_for_its_gram_matrix(monkeypatch, memory, form):
    monkeypatch.setattr(chains, "MOST_MEMORY", memory)
    X, y = blobs(700, n_features=120, n_classes=3, separation=0.12)
    grid = {"C": [0.3, 10], "gamma": [0.001, 0.01], "kernel": ["rbf", "poly"]}
    assert_same(*both(lambda SVC: SVC(tol=1e-6, cache_size=0.05), grid, form(X), y, cv=2))


def test_the_order_of_the_grid_changes_no_score():
    X, y = blobs(600, separation=0.4)
    Cs = [0.1, 1, 10, 1000]
    up, down = (svmbench.GridSearchCV(svmbench.SVC(), {"C": values}).fit(X, y) for values in (Cs, Cs[::-1]))
    np.testing.assert_array_equal(up.cv_results_["mean_test_score"], down.cv_results_["mean_test_score"][::-1])


@pytest.mark.filterwarnings("ignore:One or more of the test scores")
def test_a_failing_setting_gets_the_error_score():
    with pytest.warns(FitFailedWarning):
        assert_same(*both(scaled, {"svc__C": [-1, 1]}, *blobs(100)))
    with pytest.raises(ValueError, match="'C' parameter"):
        svmbench.GridSearchCV(svmbench.SVC(), {"C": [-1, 1]}, error_score="raise").fit(*blobs(100))
    with pytest.warns(ConvergenceWarning):
        svmbench.GridSearchCV(svmbench.SVC(max_iter=2), {"C": [1]}, refit=False).fit(*blobs(100))


def test_other_estimators_and_fit_parameters():
    X, y = blobs(100)
    assert_same(*both(lambda _: KNeighborsClassifier(), {"n_neighbors": [1, 5]}, X, y))
    assert_same(*both(lambda SVC: SVC(tol=1e-6), {"C": [1, 9]}, X, y, {"sample_weight": np.linspace(1, 3, 100)}))
