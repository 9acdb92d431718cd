"""The plan, the order of work, and the lock that guards a timed fit."""

import threading
from dataclasses import replace

import pytest

from svmbench.cli.composition import compose
from svmbench.cli.convert import settings_of
from svmbench.cli.words import sort_words
from svmbench.engine import host_lock
from svmbench.engine.backends import Backend
from svmbench.recommender import Profile
from svmbench.records import Run, RunRecord, ranked
from svmbench.sweep.plan import plan_runs, rough_seconds
from svmbench.sweep.schedule import finish_runs


def planned(*words, rows=1000, rule=2):
    settings = settings_of(compose(sort_words(words)))
    backends = {spec.name: Backend(spec) for spec in settings.solvers}
    return plan_runs(settings, backends, Profile(rows, 16, 16.0), rule), backends


def test_kernels_sweep_only_their_own_parameters():
    runs, _ = planned("kernel=[linear,rbf,poly,sigmoid]", "C=[1,2]", "gamma=[1,2,3]", "degree=2..3", "coef0=[0,1]")
    assert [sum(run.kernel == kernel for run in runs) for kernel in ("linear", "rbf", "poly", "sigmoid")] == [
        2,
        6,
        24,
        12,
    ]


def test_the_default_grid_is_centred_on_the_datas_scale():
    runs, _ = planned("solver=[auto,logistic]")
    assert sorted({run.gamma for run in runs if run.solver == "auto"}) == [1 / 256, 1 / 64, 1 / 16, 1 / 4, 1]
    assert {run.kernel for run in runs if run.solver == "logistic"} == {"linear"}


def test_the_auto_experiment_runs_the_advice_and_only_cheap_rivals():
    def routes(**data):
        return {(run.solver, run.kernel, run.features) for run in planned("+experiment=auto", **data)[0]}

    linear = {("auto", "linear", "none"), ("logistic", "linear", "none")}
    assert routes() == linear | {("auto", "rbf", "none")}
    assert routes(rows=10**6, rule=3) == linear | {("auto", "rbf", "nystroem"), ("logistic", "rbf", "nystroem")}


def test_only_a_huge_sweep_is_said_to_take_hours():
    def hours(rows, *words):
        return sum(rough_seconds(run, Profile(rows, 16, 16.0), 5) for run in planned(*words, rows=rows)[0]) / 3600

    assert hours(20_000) < 0.1
    assert hours(10**6) > 4
    assert hours(10**6, "kernel=linear") < 0.1


class ScoresByC:
    width = 2

    def run(self, batches):
        for batch in batches:
            yield from (RunRecord(run, cv_score=-abs(run.C - 3) - run.gamma) for chain in batch.chains for run in chain)
            yield from (replace(record, fit_seconds=1.0) for record in batch.scored)


@pytest.mark.parametrize("n_done", [0, 5, 11, 12])
def test_refit_best_fits_each_solvers_winner_even_across_a_resume(n_done):
    runs, backends = planned("solver=[smo,sklearn]", "C=[1,3,9]", "gamma=[2,1]")
    done = list(finish_runs(runs, [], backends, ScoresByC(), "best"))[:n_done]
    records = done + list(finish_runs(runs, done, backends, ScoresByC(), "best"))
    assert sorted(record.run.index for record in records) == list(range(12))
    assert {r.run.name for r in records if r.fit_seconds} == {"smo rbf C=3 gamma=1", "sklearn rbf C=3 gamma=1"}


def test_ties_go_to_the_simpler_run_and_never_to_the_quicker():
    runs = [
        Run(4, "b", "linear", 9),
        Run(3, "b", "rbf", 1, 5),
        Run(2, "b", "rbf", 2, 1),
        Run(0, "a", "rbf", 2, 3),
        Run(1, "b", "rbf", 2, 3),
    ]
    records = [
        RunRecord(r, cv_score=0.9, gamma_value=r.gamma, fit_seconds=9 - i, test_accuracy=i) for i, r in enumerate(runs)
    ]
    unfinished = RunRecord(Run(5, "a", "linear", 1), "not_converged", cv_score=1.0)
    assert ranked([unfinished, *reversed(records)]) == records


@pytest.mark.parametrize(
    ("first", "second", "overlap"),
    [
        (host_lock.working, host_lock.working, True),
        (host_lock.working, host_lock.alone, False),
        (host_lock.alone, host_lock.working, False),
    ],
)
def test_only_untimed_work_overlaps(first, second, overlap):
    entered = threading.Event()

    def enter():
        with second():
            entered.set()

    with first():
        threading.Thread(target=enter).start()
        assert entered.wait(10 if overlap else 0.2) == overlap
    assert entered.wait(10)


def test_a_classifier_without_a_kernel_still_has_its_gamma_swept():
    words = ("+solver.prop._target_=sklearn.semi_supervised.LabelPropagation", "gamma=[1,2]")
    _, backends = planned(*words)
    backends["prop"].parameters -= {"kernel"}
    settings = settings_of(compose(sort_words(words)))
    runs = plan_runs(settings, {"prop": backends["prop"]}, Profile(100, 2, 2.0), 2)
    assert [(run.kernel, backends["prop"].estimator(run, settings, 1).gamma) for run in runs] == [(None, 1), (None, 2)]
