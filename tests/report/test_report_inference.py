import math

import numpy as np
import pytest
from saved_sweeps import record, sweep_of
from scipy import stats

from svmbench.report.agreement import contests, shared_contests, warnings
from svmbench.report.comparison import problems
from svmbench.report.inference import corrected_t_test, performance_ratios, wilson_interval
from svmbench.report.section_solvers import totals
from svmbench.report.verdict import headline


@pytest.mark.parametrize(("correct", "total"), [(0, 10), (27, 30), (30, 30), (1, 1), (3911, 4000)])
def test_wilson_interval_is_scipys(correct, total):
    expected = stats.binomtest(correct, total).proportion_ci(method="wilson")
    assert wilson_interval(correct, total) == pytest.approx(tuple(expected), abs=1e-12)


@pytest.mark.parametrize("k", [2, 5, 10])
def test_corrected_t_is_the_paired_t_with_inflated_variance(k):
    first, second = np.random.default_rng(k).normal(0.9, 0.02, (2, k))
    t = stats.ttest_rel(first, second).statistic / math.sqrt(1 + k / (k - 1))
    assert corrected_t_test(first, second) == pytest.approx(2 * stats.t.sf(abs(t), k - 1))


def test_corrected_t_without_variance_or_folds():
    assert corrected_t_test([1, 0.5], [1, 0.5]) == 1
    assert corrected_t_test([1, 0.5], [0.75, 0.25]) == 0
    assert corrected_t_test([1, 0.5], []) is None


def test_profiles_count_failures_but_not_runs_that_were_never_fitted():
    sweep = sweep_of(
        [
            record(solver="smo", fit_seconds=1),
            record(solver="qp", fit_seconds=3),
            record(solver="liblinear", status="unsupported"),
            record(solver="smo", C=10, fit_seconds=5),
            record(solver="qp", C=10, status="timeout"),
            record(solver="smo", C=100, fit_seconds=5),
            record(solver="qp", C=100),
        ]
    )
    assert performance_ratios(problems([sweep], "fit_seconds")) == {"smo": [1, 1], "qp": [3, math.inf]}


def pair(kernel="rbf", C=1.0, **second):
    fit = {"fit_seconds": 1.0, "dual_objective": 100.0, "n_support": 50, "threads": 1}
    return [record(0.9, "sklearn", kernel, C, **fit), record(0.9, "smo", kernel, C, **{**fit, **second})]


@pytest.mark.parametrize(
    ("records", "flagged"),
    [
        (pair(dual_objective=100.01), False),
        (pair(dual_objective=101.0), True),
        (pair(cv_accuracy=0.85), True),
        (pair(n_support=80), False),
        (pair("sigmoid", dual_objective=150.0), False),
        (pair(dual_objective=None, cv_accuracy=0.5), False),
        (pair(within_tolerance=False), True),
    ],
)
def test_what_is_flagged(records, flagged):
    assert bool(warnings(sweep_of(records))) == flagged


def test_only_the_solver_that_is_off_is_blamed():
    sloppy = record(0.9, "sloppy", "rbf", 1.0, fit_seconds=1.0, dual_objective=90.0, kkt_violation=0.4)
    sweep = sweep_of([sloppy, *pair()])
    assert shared_contests(sweep)[0].dissenters == ["sloppy"]
    assert any("sloppy departs" in line for line in headline(sweep))


def test_speed_up_is_a_geometric_mean_beside_threads_and_cpu_time():
    records = pair(fit_seconds=0.5, fit_cpu_seconds=1, threads=2)
    records += pair(C=10, fit_seconds=0.125, fit_cpu_seconds=0.25, threads=2)
    table = totals(shared_contests(sweep_of(records)))
    smo = dict(zip((column.title for column in table.columns), table.rows[1].cells, strict=True))
    assert (smo["Speed-up over sklearn"], smo["Threads allowed"], smo["Total CPU time"]) == ("4.00×", "2", "1.25 s")


def test_no_speed_up_across_hosts():
    sweep = sweep_of(pair(host="elsewhere"))
    (contest,) = contests(sweep.records, sweep.manifest).values()
    assert contest.speed_up(sweep.records[1]) is None


def test_plug_ins_without_a_kernel_share_no_setting():
    records = [record(solver=name, kernel=None, C=None, fit_seconds=1) for name in ("forest", "boosting")]
    assert shared_contests(sweep_of(records)) == []
