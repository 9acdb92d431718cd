"""Problems that break other SVM solvers."""

import warnings

import numpy as np
import pytest
from oracle import blobs, dual_and_violation
from scipy import sparse
from sklearn import svm
from sklearn.datasets import load_iris
from sklearn.exceptions import ConvergenceWarning

from svmbench import SVC
from svmbench.solvers.problem import Unsupported
from svmbench.solvers.qp import curvature

pytestmark = pytest.mark.filterwarnings("error")
ours = pytest.mark.parametrize("solver", ["auto", "smo", "qp"])
every_solver = pytest.mark.parametrize("solver", ["auto", "smo", "qp", "cvxopt"])


def unscaled_poly():
    X, y = blobs(120)
    return X * 1e3 + 1e5, y, {"gamma": 1.0}


def steep_poly():
    return *load_iris(return_X_y=True), {"degree": 8, "gamma": 1000.0}


@ours
@pytest.mark.parametrize("case", [unscaled_poly, steep_poly])
def test_a_huge_polynomial_converges_or_names_scaling(solver, case):
    X, y, parameters = case()
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        model = SVC(kernel="poly", solver=solver, **parameters).fit(X, y)
    assert np.isfinite(model.decision_function(X)).all()
    if model.fit_status_:
        assert [w.category for w in caught] == [ConvergenceWarning]
        assert "scaling" in str(caught[0].message)
    else:
        assert dual_and_violation(model, X, y)[1] <= 2e-3


@ours
def test_a_kernel_that_overflows_is_an_error_that_names_scaling(solver):
    X, y = blobs(40)
    with pytest.raises(ValueError, match="Scale the features"):
        SVC(kernel="poly", degree=40, gamma=1e10, solver=solver).fit(X, y)


@every_solver
@pytest.mark.parametrize("kernel", ["linear", "rbf"])
@pytest.mark.parametrize("flaw", ["opposite labels", "duplicates", "constant columns", "all rows equal"])
def test_degenerate_rows_reach_the_optimum(solver, kernel, flaw):
    X, y = blobs(60)
    X, y = {
        "opposite labels": (np.vstack([X, X[:25]]), np.concatenate([y, 1 - y[:25]])),
        "duplicates": (np.tile(X[:12], (20, 1)), np.tile(y[:12], 20)),
        "constant columns": (np.column_stack([X, np.full((60, 3), 7.0)]), y),
        "all rows equal": (np.ones((60, 2)), np.arange(60) % 3 == 0),
    }[flaw]
    objective, violation = dual_and_violation(SVC(kernel=kernel, C=5, solver=solver).fit(X, y), X, y)
    best, _ = dual_and_violation(svm.SVC(kernel=kernel, C=5, tol=1e-7).fit(X, y), X, y)
    assert objective == pytest.approx(best, rel=1e-5)
    assert violation <= 2e-3


@every_solver
def test_an_offset_does_not_change_an_rbf_model(solver):
    X, y = blobs(300)
    plain, moved = (SVC(gamma=0.5, solver=solver).fit(X + offset, y) for offset in (0, 1e6))
    np.testing.assert_array_equal(moved.support_, plain.support_)
    np.testing.assert_allclose(moved.decision_function(X + 1e6), plain.decision_function(X), atol=2e-3)


@ours
def test_an_offset_does_not_change_a_linear_model(solver):
    X, y = blobs(600)
    plain, moved = (SVC(kernel="linear", solver=solver).fit(X + offset, y) for offset in (0, 1e6))
    np.testing.assert_allclose(moved.decision_function(X + 1e6), plain.decision_function(X), atol=1e-2)


@ours
def test_rbf_on_far_apart_clusters_keeps_its_near_distances(solver):
    X, y = blobs(100)
    X[::2, 0] += 1e9
    assert dual_and_violation(SVC(gamma=1.0, C=10, solver=solver).fit(X, y), X, y)[1] <= 2e-3


@ours
def test_a_tiny_C_takes_the_nearest_rows_of_the_larger_class(solver):
    X, y = np.arange(30.0)[:, None], np.arange(30) >= 25
    model = SVC(kernel="linear", C=1e-8, solver=solver).fit(X, y)
    np.testing.assert_array_equal(model.support_, np.arange(20, 30))
    np.testing.assert_array_equal(np.abs(model.dual_coef_), 1e-8)


@every_solver
def test_separable_data_times_1e5_keeps_its_support_vectors(solver):
    X, y = blobs(80, separation=6)
    expected = svm.SVC(kernel="linear", C=1e4, tol=1e-9).fit(X, y).support_
    np.testing.assert_array_equal(SVC(kernel="linear", solver=solver).fit(X * 1e5, y).support_, expected)


@every_solver
def test_without_a_free_support_vector_the_bias_is_the_middle_of_its_interval(solver):
    # w = 0.01·(2 + 5 − 0 + 1) = 0.08, and the bias may lie in [−1 + 0.08, 1 − 0.4].
    model = SVC(kernel="linear", C=0.01, solver=solver).fit([[-1.0], [0], [2], [5]], [0, 0, 1, 1])
    assert model.intercept_[0] == pytest.approx((-0.92 + 0.6) / 2)


@ours
@pytest.mark.parametrize(("C", "gamma"), [(1e5, 1e-3), (32768, 2**-7), (10, 8)])
def test_the_tolerance_holds_in_float64(solver, C, gamma):
    X, y = blobs(500, n_features=10, separation=0.3)
    X[:20] *= 30
    assert dual_and_violation(SVC(C=C, gamma=gamma, solver=solver).fit(X, y), X, y)[1] <= 2e-3


@ours
@pytest.mark.parametrize(("gamma", "coef0", "C"), [(0.5, -1, 1), (2, -2, 100), (0.1, -0.5, 10), (0.5, 0, 1)])
def test_an_indefinite_sigmoid_reaches_a_kkt_point(solver, gamma, coef0, C):
    X, y = blobs(150, n_classes=3)
    model = SVC(kernel="sigmoid", gamma=gamma, coef0=coef0, C=C, solver=solver).fit(X, y)
    assert dual_and_violation(model, X, y)[1] <= 2e-3


def test_qp_reaches_a_kkt_point_on_a_large_indefinite_problem():
    X, y = blobs(1500, n_features=10, separation=0.3)
    model = SVC(kernel="sigmoid", gamma=0.3, coef0=-1, C=100, solver="qp").fit(X, y)
    assert dual_and_violation(model, X, y)[1] <= 2e-3


def test_cvxopt_says_why_it_cannot_take_an_indefinite_sigmoid():
    with pytest.raises(Unsupported, match="not positive semidefinite"):
        SVC(kernel="sigmoid", gamma=0.5, coef0=-1, solver="cvxopt").fit(*blobs(60))


@every_solver
@pytest.mark.parametrize("gap", [3.0, 1e-2])
def test_the_hard_margin_is_the_gap_between_the_classes(solver, gap):
    X, y = np.array([[0, 0], [0, 1], [-2, 0.5], [gap, 0.5], [gap + 4, 3]]), [0, 0, 0, 1, 1]
    model = SVC(kernel="linear", C=np.inf, solver=solver, tol=1e-5).fit(X, y)
    assert model.margin_ == pytest.approx(gap, rel=1e-4)
    assert model.margin_ == pytest.approx(2 / np.linalg.norm(model.coef_))


@ours
def test_an_rbf_hard_margin_makes_no_training_error(solver):
    X, y = blobs(150, separation=0.3)
    model = SVC(C=np.inf, gamma=1.0, solver=solver).fit(X, y)
    assert (np.where(y, 1, -1) * model.decision_function(X)).min() >= 1 - 2e-3


@every_solver
@pytest.mark.parametrize("kernel", ["linear", "poly", "rbf"])
def test_a_hard_margin_on_overlapping_classes_is_not_separable(solver, kernel):
    X, y = blobs(2000, n_features=2, separation=0.3)
    if kernel == "rbf":
        X = blobs(2000, n_features=30)[0]
        X[np.flatnonzero(y == 0)[7]] = X[np.flatnonzero(y == 1)[10]]
    with pytest.raises(ValueError, match="not separable"):
        SVC(kernel=kernel, C=np.inf, solver=solver).fit(X, y)


def test_one_class_is_an_error():
    with pytest.raises(ValueError, match="got 1 class"):
        SVC().fit(np.eye(3), [1, 1, 1])


@every_solver
def test_a_class_of_one_row_gives_a_model(solver):
    X, y = blobs(40)
    X[0], y[0] = 9, 2
    assert SVC(C=10, solver=solver).fit(X, y).predict(X[:1]) == [2]


@every_solver
@pytest.mark.parametrize("class_weight", [None, "balanced"])
def test_rows_of_zero_weight_might_as_well_be_absent(solver, class_weight):
    X, y = blobs(120, n_classes=3)
    kept = (np.arange(120) % 4 > 0) & (y != 1)
    weighted = SVC(gamma=0.3, solver=solver, class_weight=class_weight).fit(X, y, sample_weight=kept * 1.0)
    without = SVC(gamma=0.3, solver=solver, class_weight=class_weight).fit(X[kept], y[kept])
    np.testing.assert_allclose(weighted.decision_function(X), without.decision_function(X), atol=2e-3)
    np.testing.assert_array_equal(X[weighted.support_], weighted.support_vectors_)


def unsorted_csr(X):
    flipped = sparse.csr_array(X[:, ::-1])
    indices = (X.shape[1] - 1 - flipped.indices).astype(np.int64)
    return sparse.csr_array((flipped.data, indices, flipped.indptr.astype(np.int64)), shape=X.shape)


def read_only(X):
    X = X.copy()
    X.flags.writeable = False
    return X


@ours
@pytest.mark.parametrize("kernel", ["linear", "rbf"])
@pytest.mark.parametrize("form", [unsorted_csr, np.float32, np.asfortranarray, read_only])
def test_every_array_form_gives_the_dense_result_and_stays_unchanged(solver, kernel, form):
    X, y = blobs(90, n_classes=3)
    X = np.float64(np.float32(X))
    given = form(X)
    found = SVC(kernel=kernel, solver=solver).fit(given, y).decision_function(given)
    np.testing.assert_allclose(found, SVC(kernel=kernel, solver=solver).fit(X, y).decision_function(X), atol=2e-3)
    if sparse.issparse(given):
        np.testing.assert_array_equal(given.indices, form(X).indices)
    else:
        np.testing.assert_array_equal(given, X)


@pytest.mark.parametrize("solver", ["smo", "qp"])
def test_an_exhausted_budget_is_a_warning(solver):
    with pytest.warns(ConvergenceWarning, match="scaling"):
        model = SVC(C=100, max_iter=3, solver=solver).fit(*blobs(200, separation=0.3))
    assert (model.fit_status_, model.n_iter_[0]) == (1, 3)


def test_qp_refuses_a_matrix_that_cannot_fit():
    with pytest.raises(Unsupported, match="solver=smo"):
        SVC(solver="qp").fit(*blobs(1_000_000, n_features=1))


@ours
@pytest.mark.parametrize(("n_features", "n_rare", "C"), [(30, 10, 100.0), (30, 3, 1.0), (8, 1, 0.01)])
def test_a_rare_class_inside_a_common_one_reaches_its_flat_optimum(solver, n_features, n_rare, C):
    """Each rare row has a twin in the common class, so w = 0 and the objective is 2C for each."""
    for seed in range(4):
        X = np.exp(
            -np.square(np.random.default_rng(seed).normal(size=(2000, n_features)) * np.logspace(0, -4, n_features))
        )
        X[:n_rare], y = X[n_rare : 2 * n_rare], np.arange(2000) < n_rare
        objective, violation = dual_and_violation(SVC(kernel="linear", C=C, solver=solver).fit(X, y), X, y)
        assert objective == pytest.approx(2 * C * n_rare, rel=1e-4)
        assert violation <= 2e-3


def test_a_factorisation_by_panels_solves_the_system(monkeypatch):
    monkeypatch.setattr(curvature, "WHOLE_UP_TO", 100)
    monkeypatch.setattr(curvature, "PANEL", 64)
    X, y = blobs(300)
    K, diagonal = X @ X.T, np.linspace(1, 2, 300)
    np.testing.assert_allclose(
        curvature.Dense(K).factor(diagonal)(y - 0.5), np.linalg.solve(K + np.diag(diagonal), y - 0.5)
    )
    assert curvature.Dense(K).factor(np.append(diagonal[1:], -1e3)) is None


@pytest.mark.parametrize("n_rows", [150, 1200])
@pytest.mark.parametrize("kernel", ["linear", "rbf", "poly"])
def test_a_large_C_on_a_nearly_flat_kernel_takes_smo_few_steps(kernel, n_rows):
    """LIBSVM zigzags here for about a million steps, or many more."""
    X, y = blobs(n_rows, n_features=3, separation=0.5)
    model = SVC(kernel=kernel, C=1e5, gamma=0.03, coef0=1, solver="smo").fit(X, y)
    objective, violation = dual_and_violation(model, X, y)
    assert objective == pytest.approx(dual_and_violation(model.set_params(solver="qp").fit(X, y), X, y)[0], rel=1e-5)
    assert violation <= 2e-3
    assert model.set_params(solver="smo").fit(X, y).n_iter_[0] < 300_000
