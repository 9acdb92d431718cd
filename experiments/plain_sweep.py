"""The usual way to make svmbench's runs: one job of a Hydra multirun, scikit-learn and MLflow.

It logs the same parameters and metrics, in one batch for each run. It makes no report and saves no model.
"""

import time
from functools import cache
from pathlib import Path

import hydra
import mlflow
import numpy as np
from datasets import load
from hydra.core.config_store import ConfigStore
from sklearn.datasets import load_iris
from sklearn.model_selection import StratifiedKFold, cross_validate, train_test_split
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

KEYS = {"data": "", "dataset": "iris", "solver": "sklearn", "kernel": "rbf", "C": 1.0, "gamma": 1.0, "n_jobs": 1}
ConfigStore.instance().store("plain", KEYS)


@cache
def data(name, folder):
    if name == "iris":
        X, y = load_iris(return_X_y=True)
        return X[:, :2], X[:, :2], y, y
    X, y = load(name, Path(folder))
    return train_test_split(X, y, test_size=0.2, stratify=y, random_state=0)


@hydra.main(config_name="plain", version_base="1.3")
def job(config):
    X, X_test, y, y_test = data(config.dataset, config.data)
    if config.kernel == "linear" and config.gamma != 1:  # svmbench makes one linear run for each C too
        return
    model = make_pipeline(StandardScaler(), SVC(kernel=config.kernel, C=config.C, gamma=config.gamma))
    folds, scorers = (StratifiedKFold(5, shuffle=True, random_state=0), ["accuracy", "balanced_accuracy", "f1_macro"])
    scores = cross_validate(model, X, y, cv=folds, scoring=scorers, n_jobs=config.n_jobs)
    began = time.perf_counter()
    svc = model.fit(X, y)[-1]
    fitted = time.perf_counter()
    test_accuracy = model.score(X_test, y_test)
    metrics = {f"cv_{name}": scores[f"test_{name}"].mean() for name in scorers} | {
        "cv_score_std": scores["test_accuracy"].std(),
        "fit_seconds": fitted - began,
        "predict_seconds": time.perf_counter() - fitted,
        "test_accuracy": test_accuracy,
        "train_accuracy": model.score(X, y),
        "n_support": len(svc.support_),
        "n_bounded_support": np.sum(np.abs(svc.dual_coef_).max(axis=0) >= config.C),
        "iterations": svc.n_iter_.sum(),
    }
    with mlflow.start_run():
        mlflow.log_params({key: config[key] for key in ("dataset", "solver", "kernel", "C", "gamma")})
        mlflow.log_metrics(metrics)


if __name__ == "__main__":
    job()
