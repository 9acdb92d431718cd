"""`svmbench.SVC` beside scikit-learn, sklearnex and cvxopt, in one run, with their answers compared."""

import os
import subprocess
import sys
import tempfile
import threading
import time
from contextlib import suppress
from functools import partial
from statistics import geometric_mean

import cvxopt
import numpy as np
import psutil
from datasets import SUITE, curved, load, split
from scipy import sparse
from sklearn import svm
from sklearn.datasets import load_iris
from sklearn.metrics.pairwise import rbf_kernel
from timing import best_times, in_new_process, run_study

from svmbench import SVC
from svmbench.engine.grading import graded_fields

PEERS = {"scikit-learn": svm.SVC}
with suppress(ImportError):
    from sklearnex.svm import SVC as IntelSVC

    PEERS["sklearnex"] = IntelSVC
SUITE_SETTING = {"C": 10, "gamma": "auto", "cache_size": 2000}


def graded(model, X, y, setting):
    return graded_fields(model, X, y, SVC(**setting), threads=2)


def race(case, data, **changes):
    X, y, X_test, _ = data
    setting = SUITE_SETTING | changes
    makers = {**PEERS, "ours": SVC, "ours, one thread": partial(SVC, n_jobs=1)}
    seconds, models = best_times(
        {name: lambda make=make: make(**setting).fit(X, y) for name, make in makers.items()}, 1.5
    )
    ours, theirs = (graded(models[name], X, y, setting) for name in ("ours", "scikit-learn"))
    objective = ours["dual_objective"] / theirs["dual_objective"] - 1
    same = np.mean(models["ours"].predict(X_test[:2000]) == models["scikit-learn"].predict(X_test[:2000]))
    return {
        "case": case,
        **seconds,
        "ratio": min(seconds[peer] for peer in PEERS) / seconds["ours"],
        "objective, ours / theirs − 1": objective,
        "KKT, ours": ours["kkt_violation"],
        "KKT, theirs": theirs["kkt_violation"],
        "same labels": f"{same:.2%}",
        "agree": "yes" if ours["within_tolerance"] and objective >= -1e-5 and same >= 0.995 else "NO",
    }


def with_mean(rows, *columns):
    seen = []
    for row in rows:
        seen.append(row)
        yield row
    yield {"case": "geometric mean", **{name: geometric_mean(row[name] for row in seen) for name in columns}}


def suite(folder, **changes):
    return with_mean((race(name, split(name, folder), **changes) for name in SUITE), "ratio")


def fit_rbf(folder):
    """Seconds to fit with RBF, C = 10, gamma = 1 / features. The ratio is to the faster peer, on all threads.
    'Theirs' is scikit-learn."""
    return suite(folder)


def fit_poly(folder):
    """As fit_rbf, with the cubic polynomial kernel."""
    return suite(folder, kernel="poly")


def fit_small_C(folder):
    """As fit_rbf, with C = 0.1."""
    return suite(folder, C=0.1)


def fit_large_C(folder):
    """As fit_rbf, with C = 1000."""
    return suite(folder, C=1000)


def fit_a9a(folder):
    """As fit_rbf, on 80% of a9a, not scaled."""
    X, y, X_test, y_test = split("a9a", folder, scaled=False)
    yield race("dense", (X, y, X_test, y_test))
    yield race("CSR", (sparse.csr_matrix(X), y, sparse.csr_matrix(X_test), y_test))


def fit_linear(folder):
    """As fit_rbf, with the linear kernel and solver="auto". The ratio is to scikit-learn's SVC."""
    for name, C in (("spambase", 100), ("letter2", 1)):
        row = race(f"{name}, C = {C}", split(name, folder), kernel="linear", C=C)
        yield row | {"ratio": row["scikit-learn"] / row["ours"]}


def predictions(folder):
    """Seconds for the test split, with the models of fit_rbf. The ratios are to the faster peer."""

    def rows():
        for name in SUITE:
            X, y, X_test, _ = split(name, folder)
            models = {who: make(**SUITE_SETTING).fit(X, y) for who, make in {**PEERS, "ours": SVC}.items()}
            row = {"case": name}
            for method in ("predict", "decision_function"):
                seconds, _ = best_times({who: partial(getattr(m, method), X_test) for who, m in models.items()}, 1)
                fastest = min(seconds[peer] for peer in PEERS)
                row |= {f"{method}, peer": fastest, f"{method}, ours": seconds["ours"]}
                row[f"{method}, ratio"] = fastest / seconds["ours"]
            yield row

    return with_mean(rows(), "predict, ratio", "decision_function, ratio")


def small_jobs(folder):
    """Milliseconds for a call, from loops of 100, beside scikit-learn."""
    X, y = load_iris(return_X_y=True)
    large, labels, _, _ = split("letter", folder)
    jobs = {
        f"fit iris, {kernel}": lambda make, k=kernel: partial(make(kernel=k).fit, X, y)
        for kernel in ("rbf", "linear", "poly")
    }
    jobs["predict one row, iris"] = lambda make: partial(make().fit(X, y).predict, X[:1])
    jobs["predict one row, letter"] = lambda make: partial(make(**SUITE_SETTING).fit(large, labels).predict, large[:1])
    for name, job in jobs.items():
        calls = {who: job(make) for who, make in (("scikit-learn", svm.SVC), ("ours", SVC))}
        seconds, _ = best_times({who: lambda call=call: [call() for _ in range(100)] for who, call in calls.items()})
        yield {
            "case": name,
            **{who: 10 * s for who, s in seconds.items()},
            "ratio": seconds["scikit-learn"] / seconds["ours"],
        }


def with_cvxopt(X, y):
    n, signs = len(y), np.where(y, 1.0, -1.0)
    P, h = rbf_kernel(X) * np.outer(signs, signs), np.repeat([0.0, 10.0], n)
    G = cvxopt.spmatrix([-1.0] * n + [1.0] * n, range(2 * n), [*range(n), *range(n)])
    P, q, h, A, b = map(cvxopt.matrix, (P, -np.ones(n), h, signs[None], 0.0))
    return -cvxopt.solvers.qp(P, q, G, h, A, b, options={"show_progress": False})["primal objective"]


def fit_qp(folder):
    """Seconds on spambase with RBF and C = 10, beside cvxopt with a sparse G and its default tolerances."""
    for n in (2000, 3680):
        X, y = (part[:n] for part in split("spambase", folder)[:2])
        calls = {"cvxopt": partial(with_cvxopt, X, y), "qp": partial(SVC(solver="qp", **SUITE_SETTING).fit, X, y)}
        seconds, found = best_times(calls, 6, 3)
        objective = graded(found["qp"], X, y, SUITE_SETTING)["dual_objective"] / found["cvxopt"] - 1
        yield {
            "rows": n,
            **seconds,
            "ratio": seconds["cvxopt"] / seconds["qp"],
            "objective, ours / theirs − 1": objective,
        }


def watched_fit(who, case, folder, cache_size):
    X, y = load(case, folder) if case == "fashion" else curved(100_000, 8)
    X /= X.std()
    model = {**PEERS, "ours": SVC}[who](C=10, gamma="auto", cache_size=cache_size)
    model.fit(X[:500], y[:500])
    process = psutil.Process()
    start = peak = process.memory_info().rss
    began = time.perf_counter()
    fit = threading.Thread(target=model.fit, args=(X, y))
    fit.start()
    while fit.is_alive():
        peak = max(peak, process.memory_info().rss)
        fit.join(0.02)
    return time.perf_counter() - began, (peak - start) / 2**20, X.nbytes / 2**20, len(model.support_)


def fit_large(folder):
    """All 60,000 Fashion-MNIST images, and 100,000 synthetic rows of two classes, each fit in a new process.
    The peers have a cache of 2,000 MB in every row. Memory is the peak above the start, in MB, and its
    bound is cache_size + twice the data + 300."""
    for case in ("fashion", "synthetic"):
        found = {who: in_new_process(watched_fit, who, case, folder, 2000) for who in PEERS}
        for cache_size in (200, 2000):
            found["ours"] = in_new_process(watched_fit, "ours", case, folder, cache_size)
            seconds, memory, data, n_support = found["ours"]
            yield {
                "case": case,
                "cache_size": cache_size,
                **{who: result[0] for who, result in found.items()},
                "ratio": min(found[peer][0] for peer in PEERS) / seconds,
                "memory": memory,
                "bound": cache_size + 2 * data + 300,
                "support vectors, ours / theirs": n_support / found["scikit-learn"][3],
            }


def first_use(_):
    """Seconds for a new process to import SVC, fit digits and predict, beside importing sklearn.svm. Ten
    classes make small pairs, and two classes one large pair. Each kind compiles its own part of SMO."""
    use = "from svmbench import SVC; from sklearn.datasets import load_digits; X, y = load_digits(return_X_y=True); "
    use += "SVC().fit(X, y % {}).predict(X)"

    def python(code, **environment):
        return lambda: subprocess.run([sys.executable, "-c", code], check=True, env=os.environ | environment)

    floor = best_times({"import": python("import sklearn.svm")}, 5)[0]["import"]
    for n_classes in (10, 2):
        with tempfile.TemporaryDirectory() as cache:
            for case in (f"{n_classes} classes, {state}" for state in ("nothing compiled", "cached")):
                seconds = best_times({case: python(use.format(n_classes), NUMBA_CACHE_DIR=cache)}, most=1)[0][case]
                yield {"case": case, "import sklearn.svm": floor, "ours": seconds, "times as long": seconds / floor}


if __name__ == "__main__":
    fits = [fit_rbf, fit_poly, fit_small_C, fit_large_C, fit_a9a, fit_linear, fit_qp, fit_large]
    run_study(__doc__, [*fits, predictions, small_jobs, first_use])
