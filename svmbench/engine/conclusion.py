"""Untimed fits after the last run: the winning model, the decision regions and the score's interval."""

import warnings
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.extmath import randomized_svd

from svmbench.engine.bench import Bench, Part
from svmbench.engine.scoring import scorer_for
from svmbench.estimator.inputs import gamma_for
from svmbench.estimator.pairs import multipliers_of
from svmbench.model.classifiers import portable
from svmbench.model.saved import Model
from svmbench.records import Plane, Region, Run
from svmbench.solvers.kernels import Array, Kernel

GRID = 100
MOST_POINTS = 1500
MOST_FEATURES = 5000  # past this, a plane says little and its grid is large
RESAMPLES = 400


def _fit(bench: Bench, run: Run, part: Part) -> tuple[Model, Any]:
    with bench.all_threads(), warnings.catch_warnings():
        warnings.simplefilter("ignore")  # the run's record has them
        features, X, estimator = bench.fitter(run, part)()
        kernel = None
        if (svc := bench.posed_as(run)) is not None:
            kernel = Kernel(svc.kernel, gamma_for(svc.gamma, X), svc.coef0, svc.degree)
        classifier = portable(estimator, X, part.fold.y, kernel)
    return Model(part.preparer, features, classifier, np.unique(part.fold.y)), estimator


def save_model(bench: Bench, run: Run, folder: Path) -> Path:
    _fit(bench, run, bench.part("all"))[0].save(folder)
    return folder


def draw_plane(bench: Bench, runs: Sequence[Run]) -> Plane | None:
    part, dataset, train = bench.part("train"), bench.workload.dataset, bench.workload.splits.train
    X, y = part.fold.X, part.fold.y
    if not 2 <= X.shape[1] <= MOST_FEATURES:
        return None
    shown = np.sort(np.random.default_rng(0).permutation(len(y))[:MOST_POINTS])
    sample = X[shown].toarray() if sparse.issparse(X) else X[shown]
    projected = X.shape[1] > 2 or bool(dataset.schema.categorical) or sparse.issparse(X)
    lift: Callable[[Array], Any]
    if projected:
        centre = sample.mean(axis=0)
        axes = randomized_svd(sample - centre, 2, random_state=0)[2]
        points, names = ((sample - centre) @ axes.T, ["first principal component", "second principal component"])
        lift = lambda grid: centre + grid @ axes  # noqa: E731
    else:
        raw = dataset.X[train[shown]]
        points, names = np.where(np.isnan(raw), part.preparer.fill, raw), dataset.schema.names
        lift = part.preparer.transform
    padding = np.where(np.ptp(points, axis=0) > 0, 0.08 * np.ptp(points, axis=0), 1)
    low, high = points.min(axis=0) - padding, points.max(axis=0) + padding
    grid = lift(np.stack(np.meshgrid(*np.linspace(low, high, GRID).T), axis=-1).reshape(-1, 2))

    regions = []
    for run in runs:
        model, estimator = _fit(bench, run, part)
        found = multipliers_of(estimator, y)
        support = [] if found is None else np.flatnonzero(np.isin(shown, found.support)).tolist()
        with_margins = len(model.classes) == 2 and hasattr(estimator, "decision_function")
        decision = model.prepared_scores(grid).reshape(GRID, GRID).round(4).tolist() if with_margins else None
        regions.append(Region(run.index, model.prepared_classes(grid).reshape(GRID, GRID).tolist(), decision, support))
    x_range, y_range = np.column_stack([low, high]).tolist()
    return Plane(projected, names, x_range, y_range, points.tolist(), y[shown].tolist(), regions)


class _Remembered(ClassifierMixin, BaseEstimator):
    """Answers for row numbers from one call of the real estimator."""

    def __init__(self, estimator: Any, X: Any) -> None:
        self.classes_ = estimator.classes_
        for name in ("predict", "decision_function", "predict_proba"):
            if hasattr(estimator, name):
                setattr(self, name, _lookup(name, getattr(estimator, name)(X)))


def _lookup(name: str, answers: Array) -> Callable[[Array], Array]:
    def method(rows: Array) -> Array:
        return answers[rows]

    method.__name__ = name  # scikit-learn's scorers go by it
    return method


def score_interval(bench: Bench, run: Run) -> list[float] | None:
    """A percentile bootstrap of the test rows, within each class so that none goes missing."""
    part = bench.part("train")
    model, estimator = _fit(bench, run, part)
    answers, scorer = (
        _Remembered(estimator, model.features.transform(part.X_held)),
        scorer_for(bench.settings.scoring, bench.workload.dataset.positive),
    )
    random = np.random.default_rng(bench.settings.seed)
    by_class = [np.flatnonzero(part.y_held == label) for label in np.unique(part.y_held)]
    scores = []
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        for _ in range(RESAMPLES):
            rows = np.concatenate([random.choice(members, len(members)) for members in by_class])
            scores.append(scorer(answers, rows, part.y_held[rows]))
    return np.quantile(scores, [0.025, 0.975]).tolist() if np.isfinite(scores).all() else None
