"""What every solver in conf/, and each kind of added features, must do."""

from dataclasses import replace
from importlib.resources import files
from importlib.util import find_spec

import numpy as np
import pytest
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.metrics import accuracy_score, balanced_accuracy_score, f1_score
from threadpoolctl import threadpool_limits

from svmbench.cli.composition import compose
from svmbench.cli.convert import settings_of
from svmbench.cli.words import sort_words
from svmbench.data.load import load_dataset
from svmbench.data.splits import make_splits
from svmbench.engine.bench import Bench
from svmbench.engine.conclusion import save_model
from svmbench.engine.confusion import confusion_of, label_scores
from svmbench.engine.workload import Workload
from svmbench.errors import UserError
from svmbench.model.saved import Model
from svmbench.records import Run, RunRecord
from svmbench.settings import SolverSpec

SOLVERS = sorted(file.name.removesuffix(".yaml") for file in (files("svmbench.conf") / "solver").iterdir())


@pytest.fixture(autouse=True)
def restored_threads():
    with threadpool_limits():
        yield


def bench_for(*words, **changes):
    settings = replace(settings_of(compose(sort_words(words))), **changes)
    dataset = load_dataset(settings.dataset)
    return Bench(Workload(settings, dataset, make_splits(dataset, 3, 0.25, 0), 60, 2, ()), 2)


def saved_accuracy(bench, run, folder, trusted=False):
    dataset = bench.workload.dataset
    model = Model.load(save_model(bench, run, folder / "model"), lambda _: trusted)
    return np.mean(model.predict(dataset.X) == np.array(dataset.schema.classes)[dataset.y])


@pytest.mark.parametrize("solver", SOLVERS)
@pytest.mark.parametrize("dataset", ["wine", "breast_cancer"])
def test_every_solver_scores_fits_is_graded_and_saves(solver, dataset, tmp_path):
    if solver == "sklearnex" and not find_spec("sklearnex"):
        pytest.skip("sklearnex has no build for this machine")
    bench = bench_for(f"dataset={dataset}", f"solver=[{solver},sklearn]", "class_weight=balanced")
    linear_only = solver in ("liblinear", "logistic")
    setting = {"kernel": "linear", "C": 1.0} if linear_only else {"kernel": "rbf", "C": 1.0, "gamma": "scale"}
    run, peer = Run(0, solver, **setting), Run(1, "sklearn", **setting)

    (ours,), (theirs,) = (bench.cross_validate([each], 0) for each in (run, peer))
    record, reference = (bench.cold_fit(RunRecord(each)) for each in (run, peer))
    assert (record.status, ours.problem) == ("ok", None)
    assert ours.score == pytest.approx(theirs.score, abs=0.05 if linear_only else 0.008)
    assert 0 < record.fit_seconds_min <= record.fit_seconds <= record.fit_seconds_max
    assert saved_accuracy(bench, run, tmp_path) > 0.97
    assert not list(tmp_path.rglob("*.skops"))
    if linear_only:
        assert (record.n_support, record.dual_objective, record.within_tolerance) == (None, None, None)
    else:
        assert record.within_tolerance
        assert record.dual_objective == pytest.approx(reference.dual_objective, rel=1e-4)
        assert record.margin == pytest.approx(reference.margin, rel=1e-2)
        assert abs(record.n_support - reference.n_support) <= 2
        assert abs(record.n_bounded_support - reference.n_bounded_support) <= 2


@pytest.mark.parametrize("solver", ["auto", "logistic"])
@pytest.mark.parametrize(
    "added",
    [
        {"features": "nystroem", "kernel": "rbf", "gamma": 0.5, "n_components": 40},
        {"features": "poly", "kernel": "linear", "degree": 2},
    ],
)
def test_added_features_let_a_linear_solver_draw_a_circle(solver, added, tmp_path):
    bench = bench_for("dataset=circles", f"solver={solver}")
    (plain,) = bench.cross_validate([Run(0, solver, "linear", 10.0)], 0)
    weak, curved = bench.cross_validate([Run(1, solver, C=C, **added) for C in (1e-6, 10.0)], 0)
    assert plain.score < 0.7
    assert weak.score <= curved.score
    assert curved.score > 0.93
    assert saved_accuracy(bench, Run(2, solver, C=10.0, **added), tmp_path) > 0.93


def test_nystroem_with_every_row_as_a_landmark_is_the_exact_kernel():
    bench = bench_for("dataset=wine")
    exact = bench.cold_fit(RunRecord(Run(0, "auto", "rbf", 3.0, 0.1)))
    mapped = bench.cold_fit(RunRecord(Run(0, "auto", "rbf", 3.0, 0.1, features="nystroem", n_components=999)))
    assert mapped.dual_objective == pytest.approx(exact.dual_objective, rel=1e-5)


class Majority(ClassifierMixin, BaseEstimator):
    def fit(self, X, y):
        self.label_ = np.bincount(y).argmax()
        return self

    def predict(self, X):
        return np.full(len(X), self.label_)


def test_another_classifier_is_saved_as_itself_and_loaded_only_if_trusted(tmp_path):
    forest = SolverSpec("forest", {"_target_": "sklearn.ensemble.RandomForestClassifier", "n_estimators": 5})
    bench = bench_for("dataset=wine", solvers=(forest, SolverSpec("mine", {"_target_": f"{__name__}.Majority"})))
    assert saved_accuracy(bench, Run(0, "forest"), tmp_path / "a") > 0.97
    assert saved_accuracy(bench, Run(0, "mine"), tmp_path / "b", trusted=True) == 71 / 178
    with pytest.raises(UserError, match="Majority"):
        saved_accuracy(bench, Run(0, "mine"), tmp_path / "c")


@pytest.mark.filterwarnings("ignore:y_pred contains classes")
@pytest.mark.parametrize("seed", range(5))
def test_label_scores_are_scikit_learns(seed):
    truth, predicted = np.random.default_rng(seed).integers(0, 9, (2, 15))
    expected = (
        accuracy_score(truth, predicted),
        balanced_accuracy_score(truth, predicted),
        f1_score(truth, predicted, average="macro"),
    )
    assert label_scores(confusion_of(truth, predicted)) == pytest.approx(expected)
