"""SavedSweeps for the report's tests: written out by hand, or measured from scikit-learn's fits."""

from dataclasses import replace
from itertools import product

import numpy as np
from sklearn.decomposition import PCA
from sklearn.metrics import confusion_matrix
from sklearn.model_selection import StratifiedKFold, train_test_split
from sklearn.svm import SVC

from svmbench.records import Advice, Findings, Manifest, Plane, Region, Run, RunRecord, SavedSweep, ranked

ODD_LABELS = ["<b>bold</b>", "$x$", "[red]", "a|b", "`tick`", "_under_", "山鸢尾", "a very long label " * 5 + "end"]

MANIFEST = Manifest(
    format_version=1,
    sweep_id="20270104-120000-ab12",
    experiment="toy",
    created="2027-01-04T12:00:00Z",
    command="python -m svmbench dataset=toy",
    overrides=["dataset=toy"],
    dataset="toy",
    data_hash="d" * 64,
    split_hash="5" * 64,
    data_summary=["toy: 250 rows, 2 features"],
    classes=["no", "yes"],
    train_class_sizes=[120, 80],
    test_class_sizes=[28, 22],
    n_features=2,
    n_runs=1,
    seed=0,
    cv=5,
    scoring="accuracy",
    tol=1e-3,
    versions={"svmbench": "0.1.0", "numpy": "2.2.0"},
    hardware={"cpu": "Example CPU", "cores": "2"},
    git_commit=None,
    advice=Advice(2, "rbf", "none", "smo", "Few features and a moderate number of rows.", "python -m svmbench"),
)


def record(score=0.9, solver="smo", kernel="rbf", C=1.0, gamma=0.1, folds=None, run=None, **fields):
    folds = folds or [score + offset for offset in (-0.02, -0.01, 0, 0.01, 0.02)]
    gamma = gamma if kernel not in ("linear", None) else None
    defaults = {
        "gamma_value": None if isinstance(gamma, str) else gamma,
        "cv_score": float(np.mean(folds)),
        "cv_score_std": float(np.std(folds)),
        "cv_accuracy": float(np.mean(folds)),
        "fold_scores": folds,
        "cv_confusion": [[0, 0, 110], [0, 1, 10], [1, 0, 10], [1, 1, 70]],
    }
    return RunRecord(Run(0, solver, kernel, C, gamma, **(run or {})), **{**defaults, **fields})


def sweep_of(records, findings=None, **manifest):
    records = [replace(r, run=replace(r.run, index=i)) for i, r in enumerate(records)]
    return SavedSweep(replace(MANIFEST, **{"n_runs": len(records), **manifest}), records, findings or Findings())


def _cells(true, predicted, n_classes):
    counts = confusion_matrix(true, predicted, labels=range(n_classes))
    return [[int(i), int(j), int(counts[i, j])] for i, j in np.argwhere(counts)]


def _region(index, model, plane, lift, n_classes):
    xs, ys = np.meshgrid(np.linspace(*plane.x_range, 100), np.linspace(*plane.y_range, 100))
    grid = lift(np.c_[xs.ravel(), ys.ravel()])
    decision = model.decision_function(grid).reshape(xs.shape).tolist() if n_classes == 2 else None
    return Region(index, model.predict(grid).reshape(xs.shape).tolist(), decision, model.support_.tolist())


def fitted_sweep(
    X, y, classes, kernels=("linear", "rbf"), Cs=(0.1, 1.0), gammas=(0.1, 0.5), test=True, axes=("x", "y"), **manifest
):
    """Scores and regions are SVC's. Times are made up, so that the three solvers differ."""
    X = (X - X.mean(axis=0)) / X.std(axis=0)
    X_test, y_test = X[:0], y[:0]
    if test:
        X, X_test, y, y_test = train_test_split(X, y, test_size=0.2, stratify=y, random_state=0)
    folds, n = list(StratifiedKFold(5, shuffle=True, random_state=0).split(X, y)), len(classes)
    records, models = [], []
    for kernel, C in product(kernels, Cs):
        for gamma in [None] if kernel == "linear" else gammas:
            model, predicted = SVC(kernel=kernel, C=C, gamma=gamma or 1), np.empty_like(y)
            for train, held in folds:
                predicted[held] = model.fit(X[train], y[train]).predict(X[held])
            scores = [float(np.mean(predicted[held] == y[held])) for _, held in folds]
            model.fit(X, y)
            fields = {"cv_confusion": _cells(y, predicted, n), "train_accuracy": model.score(X, y)}
            fields |= {"n_support": len(model.support_), "dual_objective": float(abs(model.dual_coef_).sum())}
            fields |= {"duality_gap": 1e-4 * C, "kkt_violation": 8e-4, "within_tolerance": True, "threads": 1}
            if test:
                fields["test_score"] = fields["test_accuracy"] = model.score(X_test, y_test)
                fields["test_confusion"] = _cells(y_test, model.predict(X_test), n)
            for solver, cost in (("smo", 1), ("qp", 9000 / model.n_iter_.sum()), ("sklearn", 4)):
                time = float(cost * (100 + model.n_iter_.sum()) * 1e-6)
                fields |= {"fit_seconds": time, "fit_seconds_min": 0.9 * time, "fit_seconds_max": 1.3 * time}
                fields |= {"fit_repeats": 5, "fit_cpu_seconds": time}
                fields["predict_seconds"] = len(model.support_) * 3e-6 * (1 + len(solver))
                records.append(record(0, solver, kernel, C, gamma, scores, **fields))
                models.append(model)

    sizes = {
        "train_class_sizes": np.bincount(y).tolist(),
        "test_class_sizes": np.bincount(y_test, minlength=n).tolist(),
    }
    sweep = sweep_of(records, classes=list(classes), n_features=X.shape[1], **sizes, **manifest)
    pca = PCA(2).fit(X) if X.shape[1] > 2 else None
    points = pca.transform(X) if pca else X
    ranges = np.c_[points.min(axis=0) - 0.5, points.max(axis=0) + 0.5].tolist()
    plane = Plane(pca is not None, list(axes), *ranges, points.tolist(), y.tolist(), [])
    for kernel in kernels:
        index = next(r.run.index for r in ranked(sweep.records) if r.run.kernel == kernel)
        plane.regions.append(_region(index, models[index], plane, pca.inverse_transform if pca else np.asarray, n))
    return replace(sweep, findings=Findings(plane))
