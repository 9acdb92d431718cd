"""`SVC` in place of scikit-learn's."""

import pickle
import signal
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from joblib import Parallel, delayed
from oracle import blobs
from scipy import sparse
from sklearn import svm
from sklearn.calibration import CalibratedClassifierCV
from sklearn.model_selection import cross_val_score
from sklearn.utils.estimator_checks import parametrize_with_checks

from svmbench import SVC
from svmbench.estimator.inputs import thread_count

ATTRIBUTES = "support_ support_vectors_ n_support_ dual_coef_ intercept_ class_weight_ shape_fit_ fit_status_"
# scikit-learn expects its own SVC to fail these: gamma="scale" ignores the weights.
WEIGHTS = {f"check_sample_weight_equivalence_on_{form}_data": "as sklearn.svm.SVC" for form in ("dense", "sparse")}


@parametrize_with_checks([SVC()], expected_failed_checks=lambda _: WEIGHTS)
def test_scikit_learn_checks(estimator, check):
    check(estimator)


def dense(value):
    return value.toarray() if sparse.issparse(value) else np.asarray(value)


@pytest.mark.parametrize("n_classes", [2, 4])
@pytest.mark.parametrize("form", [np.asarray, sparse.csr_matrix])
@pytest.mark.parametrize(
    "parameters",
    [
        {},
        {"kernel": "linear", "class_weight": "balanced", "decision_function_shape": "ovo"},
        {"kernel": "poly", "degree": 2, "coef0": 1, "gamma": "auto", "break_ties": True},
        {"class_weight": {"c0": 3}, "C": 5},
    ],
)
def test_fitted_attributes_match(n_classes, form, parameters):
    X, y = blobs(121, n_classes=n_classes)
    X, y, weights = form(X), np.array([f"c{label}" for label in y]), np.linspace(0.5, 2, 121)
    ours, theirs = (make(tol=1e-8, **parameters).fit(X, y, weights) for make in (SVC, svm.SVC))
    for name in ATTRIBUTES.split() + ["coef_"] * (ours.kernel == "linear"):
        found, expected = getattr(ours, name), getattr(theirs, name)
        assert sparse.issparse(found) == sparse.issparse(expected), name
        np.testing.assert_allclose(dense(found), dense(expected), atol=2e-3, err_msg=name, strict=True)
    assert ours.n_iter_.shape == theirs.n_iter_.shape
    np.testing.assert_array_equal(ours.predict(X), theirs.predict(X))
    np.testing.assert_allclose(ours.decision_function(X), theirs.decision_function(X), atol=1e-4)


@pytest.mark.parametrize("solver", ["smo", "qp"])
def test_precomputed_and_callable_kernels(solver):
    X, y = blobs(90, n_classes=3)
    expected = svm.SVC(kernel="linear", tol=1e-6).fit(X, y).decision_function(X[:7])
    precomputed = SVC(kernel="precomputed", solver=solver, tol=1e-6).fit(X @ X.T, y)
    called = SVC(kernel=lambda A, B: A @ B.T, solver=solver, tol=1e-6).fit(X, y)
    np.testing.assert_allclose(precomputed.decision_function(X[:7] @ X.T), expected, atol=1e-4)
    np.testing.assert_allclose(called.decision_function(X[:7]), expected, atol=1e-4)
    scores = [cross_val_score(make(kernel="precomputed"), X @ X.T, y) for make in (SVC, svm.SVC)]
    np.testing.assert_array_equal(*scores)


def test_a_callable_kernel_may_take_strings():
    def shared_letters(left, right):
        return [[len(set(a) & set(b)) for b in right] for a in left]

    model = SVC(kernel=shared_letters).fit(["aab", "abb", "xyy", "xxy"], [0, 0, 1, 1])
    assert model.predict(["ba", "yx"]).tolist() == [0, 1]


def test_frames_keep_their_names_through_a_pickle():
    X, y = blobs(60)
    frame = pd.DataFrame(X, columns=list("abcd"))
    model = SVC().fit(frame, pd.Series(y).map({0: "no", 1: "yes"}))
    np.testing.assert_array_equal(pickle.loads(pickle.dumps(model)).predict(frame), model.predict(frame))
    with pytest.raises(ValueError, match="feature names"):
        model.predict(frame[list("dcba")])


def test_calibration_gives_scikit_learns_probabilities():
    X, y = blobs(150, n_classes=3)
    ours, theirs = (CalibratedClassifierCV(make(), ensemble=False).fit(X, y) for make in (SVC, svm.SVC))
    np.testing.assert_allclose(ours.predict_proba(X), theirs.predict_proba(X), atol=5e-3)


def test_auto_sends_a_tall_linear_problem_to_qp():
    X, y = blobs(1000)
    assert [SVC(kernel=kernel).fit(X, y).solver_ for kernel in ("linear", "rbf")] == ["qp", "smo"]


@pytest.mark.parametrize("bad", [{"C": 0}, {"gamma": "big"}, {"kernel": "gauss"}, {"solver": "x"}, {"tol": -1}])
def test_a_bad_parameter_is_named(bad):
    with pytest.raises(ValueError, match=f"'{next(iter(bad))}' parameter"):
        SVC(**bad).fit(*blobs(10))


@pytest.mark.parametrize("backend", ["loky", "threading"])
def test_joblib_workers_get_one_thread_each(backend):
    assert Parallel(2, backend=backend)(delayed(thread_count)(None) for _ in range(2)) == [1, 1]


@pytest.mark.parametrize("n_classes", [2, 3])
def test_ctrl_c_ends_a_fit_that_would_take_minutes(n_classes):
    script = f"""
import threading, numpy as np, svmbench
X, y = np.random.default_rng(0).random((200_000, 5)), np.arange(200_000) % {n_classes}
svmbench.SVC().fit(X[:9000], y[:9000])
threading.Timer(0.5, print, ["fitting"], dict(flush=True)).start()
svmbench.SVC(C=1e4, gamma=50).fit(X, y)
"""
    with subprocess.Popen([sys.executable, "-c", script], stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        process.stdout.readline()
        process.send_signal(signal.SIGINT)
        try:
            assert b"KeyboardInterrupt" in process.communicate(timeout=20)[1]
        finally:
            process.kill()


def test_importing_the_python_interface_loads_no_harness():
    script = "from svmbench import *; import sys; print({'mlflow', 'hydra', 'matplotlib'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "set()\n"
