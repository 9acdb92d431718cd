"""The solvers against scikit-learn, cvxopt and one another."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from oracle import blobs, dual_and_violation, kernel_matrix
from scipy import sparse
from sklearn import svm
from sklearn.datasets import load_iris
from sklearn.preprocessing import scale

from svmbench import SVC
from svmbench.solvers.grader import grade
from svmbench.solvers.kernels import Kernel
from svmbench.solvers.problem import DualProblem, Samples
from svmbench.solvers.smo import SMO

pytestmark = pytest.mark.filterwarnings("error")


@settings(max_examples=60, derandomize=True, deadline=None, database=None)
@given(
    n=st.integers(6, 300),
    n_features=st.integers(1, 40),
    n_classes=st.integers(2, 3),
    kernel=st.sampled_from(["linear", "rbf", "poly"]),
    log_C=st.integers(-3, 2),
    weighted=st.booleans(),
    seed=st.integers(0, 1000),
)
def test_all_solvers_reach_one_optimum(n, n_features, n_classes, kernel, log_C, weighted, seed):
    X, y = blobs(n, n_features, n_classes, 0.5, seed)
    weights = np.random.default_rng(seed).uniform(0.2, 3, n) if weighted else None
    parameters = {"kernel": kernel, "C": 10.0**log_C, "coef0": 1.0}
    reference, _ = dual_and_violation(svm.SVC(**parameters).fit(X, y, weights), X, y, weights)
    objectives = []
    for solver in ("smo", "qp", "cvxopt"):
        objective, violation = dual_and_violation(SVC(solver=solver, **parameters).fit(X, y, weights), X, y, weights)
        assert violation <= 2e-3, solver
        assert objective >= reference * (1 - 1e-5), solver
        objectives.append(objective)
    assert objectives == pytest.approx([objectives[0]] * 3, rel=1e-4)


@pytest.mark.parametrize("solver", ["smo", "qp"])
@pytest.mark.parametrize(("kernel", "correct", "n_support"), [("linear", 122, 77), ("rbf", 123, 86), ("poly", 112, 94)])
def test_iris_matches_e1071(solver, kernel, correct, n_support):
    X, y = load_iris(return_X_y=True)
    X = scale(X[:, :2])
    model = SVC(kernel=kernel, gamma=0.5, solver=solver).fit(X, y)
    assert abs((model.predict(X) == y).sum() - correct) <= 1
    assert abs(len(model.support_) - n_support) <= 2


@pytest.mark.parametrize("kernel", ["linear", "rbf", "poly", "sigmoid"])
def test_kernel_values_are_exact(kernel):
    X, y = blobs(300, separation=3)
    model = svm.SVC(kernel=kernel, gamma=0.7, coef0=-0.3, max_iter=-1).fit(X[:20], y[:20])
    problem = DualProblem(Samples(X), np.arange(300), y, y, Kernel(kernel, 0.7, -0.3))
    np.testing.assert_allclose(problem.kernel_matrix(), kernel_matrix(model, X), rtol=1e-12, atol=1e-13)


@pytest.mark.parametrize("kernel", ["linear", "rbf"])
@pytest.mark.parametrize("cache_size", [0.001, 1, 200])
def test_any_cache_size_reaches_the_optimum(kernel, cache_size):
    X, y = blobs(2500, n_features=30, separation=0.3)
    model = SVC(kernel=kernel, C=3, cache_size=cache_size, solver="smo").fit(X, y)
    assert dual_and_violation(model, X, y)[1] <= 2e-3


def test_a_large_problem_meets_the_conditions_on_every_row():
    X, y = blobs(20_000, n_features=3, separation=1.5)
    for kernel in ("rbf", "linear"):
        model = SVC(kernel=kernel, C=2, cache_size=20).fit(X, y)
        margins, alpha = np.where(y, 1, -1) * model.decision_function(X), np.zeros(len(y))
        alpha[model.support_] = np.abs(model.dual_coef_[0])
        assert margins[alpha < 2].min() >= 1 - 2e-3
        assert margins[alpha > 0].max() <= 1 + 2e-3
        assert model.dual_coef_.sum() == pytest.approx(0, abs=1e-6)


@pytest.mark.parametrize("solver", ["smo", "qp"])
@pytest.mark.parametrize("kernel", ["linear", "rbf", "poly"])
def test_wide_sparse_data_matches_scikit_learn(solver, kernel):
    X = sparse.random_array((400, 200_000), density=2e-4, rng=0, format="lil")
    y = np.arange(400) % 3
    X[np.arange(400), y * 2**16] = 1  # these columns share a hash bucket
    X = X.tocsr()
    parameters = {"kernel": kernel, "gamma": 0.1, "C": 3, "decision_function_shape": "ovo"}
    found = SVC(solver=solver, cache_size=0.1, **parameters).fit(X, y)
    expected = svm.SVC(**parameters).fit(X, y)
    np.testing.assert_allclose(found.decision_function(X), expected.decision_function(X), atol=3e-3)
    assert sparse.issparse(found.support_vectors_)


@pytest.mark.parametrize("n_classes", [2, 4])
def test_fits_are_the_same_on_any_number_of_threads(n_classes):
    X, y = blobs(5000, n_features=40, n_classes=n_classes, separation=0.3)
    one, two, again = (SVC(C=10, n_jobs=n_jobs).fit(X, y) for n_jobs in (1, 2, 2))
    np.testing.assert_array_equal(two.dual_coef_, again.dual_coef_)
    np.testing.assert_allclose(one.decision_function(X), two.decision_function(X), atol=5e-3)


def two_points(C):
    return DualProblem(
        Samples(np.array([[1.0], [-1.0]])), np.arange(2), np.array([1.0, -1]), np.full(2, C), Kernel("linear")
    )


def test_the_grader_gives_the_closed_form():
    best = grade(two_points(10.0), np.array([0.5, 0.5]), 0.0)
    assert (best.dual_objective, best.duality_gap, best.kkt_violation, best.margin) == (0.5, 0, 0, 2)
    # w = ½, so each point has slack ½, and the primal is ⅛ + 10·1.
    short = grade(two_points(10.0), np.array([0.25, 0.25]), 0.0)
    assert (short.dual_objective, short.duality_gap, short.kkt_violation) == (0.375, 9.75, 1)


@pytest.mark.parametrize(("alpha", "bias", "C"), [([0.5, 0.5], 0.3, 10.0), ([0.5, 0.5], 0, 0.4), ([1, 0], 0, 1.0)])
def test_the_grader_rejects_a_wrong_bias_and_infeasible_multipliers(alpha, bias, C):
    assert not grade(two_points(C), np.array(alpha, dtype=float), bias).within(1e-3)


def test_a_path_over_C_reaches_each_optimum():
    X, y = blobs(800, n_features=60, separation=0.2)
    samples, signs = Samples(X, spare_bytes=1e9), np.where(y, 1.0, -1.0)
    Cs = [1e-3, 0.1, 10, 1e4]
    problems = [DualProblem(samples, np.arange(800), signs, np.full(800, C), Kernel("rbf", 0.002)) for C in Cs]
    for problem, solution, C in zip(problems, SMO().solve_path(problems), Cs, strict=True):
        found = grade(problem, solution.alpha, solution.bias)
        assert found.within(1e-3)
        expected, _ = dual_and_violation(svm.SVC(C=C, gamma=0.002).fit(X, y), X, y)
        assert found.dual_objective >= expected * (1 - 1e-5)
