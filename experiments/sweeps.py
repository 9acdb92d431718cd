"""`svmbench.GridSearchCV` and the whole command, beside the usual ways of doing the same."""

import math
import os
import subprocess
import sys
import tempfile
import time
from functools import partial
from pathlib import Path
from statistics import geometric_mean

import numpy as np
from datasets import load, split
from fits import PEERS
from sklearn import model_selection
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from timing import best_times, run_study

import svmbench

SPAMBASE = {"C": range(-3, 12, 2), "gamma": range(-11, 2, 2)}  # powers of two
LIBSVM = {"C": range(-5, 16, 2), "gamma": range(-15, 4, 2)}
LETTER = {"C": range(-1, 6, 2), "gamma": range(-7, 0, 2)}


def accuracy_until(deadline, model, X, y):
    if time.time() > deadline:
        raise TimeoutError
    return model.score(X, y)


def grid_search(folder):
    """Seconds for a search of 5 folds with a scaler in each, and its refit. The peers have n_jobs=2 and a
    cache of 2,000 MB. The ratio is to the faster, and a score may differ by 0.002 or two rows.
    sklearnex is stopped, and shown as inf, once it has taken longer than scikit-learn."""
    ratios = {}
    for name, powers in {
        "spambase": SPAMBASE,
        "svmguide1": LIBSVM,
        "satellite": LIBSVM,
        "dna": LIBSVM,
        "letter": LETTER,
    }.items():
        X, y = load(name, folder) if name == "svmguide1" else split(name, folder, scaled=False)[:2]
        grid = {f"svc__{key}": [2.0**power for power in values] for key, values in powers.items()}
        folds = model_selection.StratifiedKFold(5, shuffle=True, random_state=0)
        makers = {who: (model_selection.GridSearchCV, make) for who, make in PEERS.items()}
        makers["ours"] = svmbench.GridSearchCV, svmbench.SVC
        searches, seconds = {}, {}
        for who, (search, make) in makers.items():
            pipeline = make_pipeline(StandardScaler(), make(cache_size=2000))
            scoring = partial(accuracy_until, time.time() + seconds["scikit-learn"]) if who == "sklearnex" else None
            searches[who] = search(pipeline, grid, cv=folds, n_jobs=2, scoring=scoring, error_score="raise")
            try:
                seconds |= best_times({who: partial(searches[who].fit, X, y)}, 8, 3)[0]
            except TimeoutError:
                seconds[who] = math.inf
        ours, theirs = (searches[who].cv_results_["mean_test_score"] for who in ("ours", "scikit-learn"))
        ratios[name] = min(seconds[peer] for peer in PEERS) / seconds["ours"]
        difference = float(np.abs(ours - theirs).max())
        agree = "yes" if difference <= max(0.002, 2 / len(y)) else "NO"
        yield {
            "case": name,
            "settings": len(ours),
            **seconds,
            "ratio": ratios[name],
            "largest difference": difference,
            "agree": agree,
        }
    yield {"case": "geometric mean, less spambase", "ratio": geometric_mean(list(ratios.values())[1:])}


def in_empty_folder(*arguments):
    def run():
        with tempfile.TemporaryDirectory() as place:
            environment = os.environ | {"MLFLOW_DISABLE_TELEMETRY": "true"}
            subprocess.run([sys.executable, *arguments], cwd=place, env=environment, check=True, capture_output=True)

    return run


def whole_command(folder):
    """Seconds from start to report in an empty folder, beside plain_sweep.py. That script fits all of the
    iris experiment's 120 runs with scikit-learn, and cross-validates spambase with n_jobs=2."""
    plain = [str(Path(__file__).with_name("plain_sweep.py")), "-m", f"data={folder}"]
    spambase = [f"{key}={','.join(str(2.0**power) for power in powers)}" for key, powers in SPAMBASE.items()]
    iris = ["solver=smo,qp,sklearn", "kernel=linear,rbf,poly,sigmoid", "C=0.1,1,10,100", "gamma=0.1,0.5,1"]
    cases = {
        "iris experiment": (["+experiment=iris"], iris),
        "spambase, 56 settings": (
            [f"dataset.path={folder / 'spambase.csv.gz'}", "dataset.target=type", *spambase],
            ["dataset=spambase", "n_jobs=2", *spambase],
        ),
    }
    for case, (ours, theirs) in cases.items():
        calls = {"plain script": in_empty_folder(*plain, *theirs), "ours": in_empty_folder("-m", "svmbench", *ours)}
        seconds, _ = best_times(calls, 20, 3)
        yield {"case": case, **seconds, "ratio": seconds["plain script"] / seconds["ours"]}


def many_runs(_):
    """Milliseconds a run for the whole command on iris, with tracking and the report."""
    for n_gammas in (10, 100):
        command = in_empty_folder("-m", "svmbench", "C=0.01..100:20", f"gamma=0.01..10:{n_gammas}")
        seconds = best_times({"ours": command}, most=1)[0]["ours"]
        yield {"runs": 20 * n_gammas, "seconds": seconds, "ms a run": 50 * seconds / n_gammas}


if __name__ == "__main__":
    run_study(__doc__, [grid_search, whole_command, many_runs])
