"""How good Andrew Ng's rules are, and how rule 3's added features perform."""

import resource
import time
from functools import partial
from statistics import fmean

import numpy as np
from datasets import curved, load, split
from scipy import sparse
from sklearn import datasets as packaged
from sklearn.kernel_approximation import Nystroem
from sklearn.model_selection import StratifiedKFold, train_test_split
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MaxAbsScaler, StandardScaler
from sklearn.svm import LinearSVC
from timing import in_new_process, run_study

from svmbench import SVC, GridSearchCV, recommend
from svmbench.model.features import fit_features
from svmbench.profiles import profile_of_arrays
from svmbench.recommender import default_components, grid_for
from svmbench.records import Run


def nystroem(X, gamma, n_components):
    run = Run(0, "auto", "rbf", gamma=gamma, features="nystroem", n_components=n_components)
    return partial(fit_features(run, X, seed=0).transform, threads=2)


def documents(n_rows=1500, n_words=30_000):
    """Synthetic: word counts with Zipf's frequencies, where two topics favour different words."""
    random = np.random.default_rng(0)
    topics = np.exp(0.3 * random.normal(size=(2, n_words))) / np.arange(10, n_words + 10)
    y = np.arange(n_rows) % 2
    counts = [random.multinomial(80, topics[label] / topics[label].sum()) for label in y]
    return sparse.csr_array(np.array(counts, dtype=float)), y


def first_rows(name, n, folder):
    X, y = load(name, folder)
    return X[:n], y[:n]


def data_sets(folder):
    for name, n in (("shirt", 300), ("fashion10k", 700), ("dna", 200)):
        yield f"{name}, first {n} rows", first_rows(name, n, folder)
    wide = packaged.make_classification(400, 5000, n_informative=40, n_redundant=400, random_state=0)
    yield "wide (synthetic)", wide
    yield "documents (synthetic)", documents()
    for name in ("iris", "wine", "breast_cancer", "digits"):
        yield name, getattr(packaged, f"load_{name}")(return_X_y=True)
    for name in ("heart_scale", "svmguide1", "svmguide3", "spambase", "dna", "satellite", "letter2"):
        yield name, load(name, folder)
    X, y = load("shuttle", folder)
    yield "shuttle", (X, y)
    yield "curved (synthetic)", curved(55_000, 6)


def tuned(grid, X, y, X_test, y_test):
    """The test accuracy of the best setting by three folds, and the seconds that it took."""
    began = time.perf_counter()
    folds = StratifiedKFold(3, shuffle=True, random_state=0)
    grid = dict(grid)
    if "n_components" in grid:
        searches = []
        for gamma in grid["gamma"]:
            transform = nystroem(X, gamma, grid["n_components"][0])
            search = GridSearchCV(SVC(kernel="linear"), {"C": grid["C"]}, cv=folds, refit=False)
            searches.append((search.fit(transform(X), y).best_score_, search.best_params_, transform))
        _, best, transform = max(searches, key=lambda found: found[0])
        accuracy = SVC(kernel="linear", **best).fit(transform(X), y).score(transform(X_test), y_test)
    else:
        accuracy = GridSearchCV(SVC(), grid, cv=folds).fit(X, y).score(X_test, y_test)
    return 100 * accuracy, time.perf_counter() - began


def regret(folder):
    """Test accuracy in percent, on a stratified 20%, of each route tuned on the rest, scaled as advised. Regret is
    the best of them less the recommended one's, and the time saved is against trying all. Taking the best on
    the test split makes regret a little too large, above all on small sets."""
    regrets = []
    for name, (X, y) in data_sets(folder):
        advice, profile = recommend(X), profile_of_arrays(X, None)
        X, X_test, y, y_test = train_test_split(X, y, test_size=0.2, stratify=y, random_state=0)
        scaler = (MaxAbsScaler() if sparse.issparse(X) else StandardScaler()).fit(X)
        data = scaler.transform(X), y, scaler.transform(X_test), y_test
        gaussian = grid_for(2, profile)
        others = {"C": gaussian["C"][:3], "gamma": gaussian["gamma"][1:3]}
        routes = {
            "linear": {"kernel": ["linear"], **grid_for(1, profile)},
            "rbf": gaussian,
            "poly": {"kernel": ["poly"], "coef0": [1.0], **others},
            "sigmoid": {"kernel": ["sigmoid"], **others},
        } | ({"nystroem": advice.grid} if advice.rule == 3 else {})
        found = {route: tuned(grid, *data) for route, grid in routes.items()}
        accuracy, seconds = found[("linear", "rbf", "nystroem")[advice.rule - 1]]
        regrets.append(max(result[0] for result in found.values()) - accuracy)
        yield {
            "data": name,
            "shape": f"{profile.n_samples:,} × {profile.n_features:,}",
            "rule": advice.rule,
            "regret": f"{regrets[-1]:.2f}",
            "time saved": f"{1 - seconds / sum(result[1] for result in found.values()):.0%}",
            **{route: f"{result[0]:.2f}" for route, result in found.items()},
        }
    yield {"data": "mean", "regret": f"{fmean(regrets):.2f}"}


def nystroem_gap(folder):
    """Test accuracy on letter2 at C = 100 and gamma = 0.25, with the default number of components."""
    X, y, X_test, y_test = split("letter2", folder)
    linear, exact = (SVC(kernel=k, C=100, gamma=0.25).fit(X, y).score(X_test, y_test) for k in ("linear", "rbf"))
    transform = nystroem(X, 0.25, n_components := default_components(20_000))
    added = SVC(kernel="linear", C=100).fit(transform(X), y).score(transform(X_test), y_test)
    closed = f"{(added - linear) / (exact - linear):.1%}"
    yield {"components": n_components, "linear": linear, "exact": exact, "nystroem": added, "gap closed": closed}


def tall_fit(who, n_rows):
    (X, y), (X_test, y_test) = curved(n_rows), curved(50_000, seed=1)
    gamma, n_components = 1 / 64, default_components(10**6)
    SVC(kernel="linear").fit(nystroem(X, gamma, 9)(X[:999]), y[:999])
    began = time.perf_counter()
    if who == "ours":
        transform = nystroem(X, gamma, n_components)
        model = SVC(kernel="linear", C=100).fit(transform(X), y)
        X_test = transform(X_test)
    else:
        model = make_pipeline(Nystroem(gamma=gamma, n_components=n_components, random_state=0), LinearSVC(C=100))
        model.fit(X, y)
    seconds, peak = time.perf_counter() - began, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20
    return {"seconds": seconds, "peak GB": peak, "accuracy": f"{model.score(X_test, y_test):.2%}"}


def nystroem_million(_):
    """Synthetic rows of 20 features with a nonlinear boundary: 250 components, gamma = 1/64 and C = 100,
    each fit in a new process. The peer is scikit-learn's Nystroem with LinearSVC."""
    for who, n_rows in (("ours", 250_000), ("ours", 500_000), ("ours", 10**6), ("peer", 10**6)):
        yield {"who": who, "rows": n_rows, **in_new_process(tall_fit, who, n_rows)}


if __name__ == "__main__":
    run_study(__doc__, [regret, nystroem_gap, nystroem_million])
