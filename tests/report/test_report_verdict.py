import math
import shlex
import subprocess
import sys

import numpy as np
import pytest
from saved_sweeps import record, sweep_of

from svmbench.records import Findings
from svmbench.report.grid import diagnosis, edges, slice_through, widened
from svmbench.report.verdict import advice_verdict, headline

TESTED = {"test_score": 0.9, "test_confusion": [[0, 0, 25], [0, 1, 3], [1, 0, 2], [1, 1, 20]]}


def test_headline_gives_winner_interval_and_baseline():
    assert headline(sweep_of([record(**TESTED)]))[:3] == [
        "Winner: smo rbf C=1 gamma=0.1, with cross-validated accuracy 0.9000 ± 0.0141 "
        "(mean ± standard deviation over 5 folds).",
        "On 50 test rows: accuracy 0.9000 (95% Wilson interval 0.7864 to 0.9565).",
        "The majority-class baseline (always “no”) has accuracy 0.5600.",
    ]


def test_headline_without_a_test_split_uses_out_of_fold_predictions():
    lines = headline(sweep_of([record(), record(0.8, C=10)], test_class_sizes=[0, 0]))
    assert lines[1].startswith("There is no test split. Out-of-fold predictions give accuracy 0.9000")
    assert "optimistic" in lines[1]
    assert lines[2].endswith("0.6000.")


def test_headline_with_another_scorer_gives_its_bootstrap_interval():
    records = [record(-0.3, **{**TESTED, "test_score": -0.25})]
    sweep = sweep_of(records, Findings(test_score_interval=[-0.4, -0.1]), scoring="neg_log_loss")
    assert "neg_log_loss -0.2500 (95% bootstrap interval -0.4000 to -0.1000); accuracy" in headline(sweep)[1]


def test_headline_warns_when_the_baseline_is_inside_the_interval():
    sweep = sweep_of([record(test_confusion=[[0, 0, 28], [1, 0, 20], [1, 1, 2]])])
    assert "not clearly higher" in headline(sweep)[2]


def test_headline_of_an_interrupted_sweep_without_a_winner():
    assert headline(sweep_of([record(status="timeout")], n_runs=4))[:3] == [
        "No run ended ok, so there is no winner.",
        "The sweep is unfinished: 1 of 4 runs ended.",
        "1 of 1 run did not end ok: 1 timeout.",
    ]


def test_only_simpler_settings_are_tied_and_each_counts_once():
    close = [0.9, 0.85, 0.93, 0.88, 0.9]
    records = [record(), record(solver="qp"), record(kernel="poly", folds=close), record(0.6, C=0.1)]
    records += [record(solver=solver, kernel="linear", folds=close) for solver in ("smo", "qp")]
    (line,) = [line for line in headline(sweep_of(records)) if "tied" in line]
    assert line.startswith("1 simpler setting is tied with it by the corrected resampled t-test")
    assert line.endswith("linear C=1, at 0.8920.")


@pytest.mark.parametrize(
    ("records", "expected"),
    [
        ([record(0.9), record(0.85, kernel="linear")], "held: it won by 0.0500 over the best rival, smo linear"),
        ([record(0.8), record(0.9, kernel="poly"), record(0.85, kernel="linear")], "it lost by 0.1000"),
        ([record(0.9), record(0.9, kernel="linear")], "held: it drew"),
        ([record()], "No rival kernel was run"),
        ([record(), record(kernel="linear", status="failed")], "No rival kernel ended ok"),
        ([record(run={"features": "nystroem"})], "was not run"),
        ([record(status="timeout"), record(kernel="linear")], "none of its runs ended ok"),
    ],
)
def test_advice_verdict(records, expected):
    assert expected in advice_verdict(sweep_of(records))


@pytest.mark.parametrize(
    ("Cs", "best", "expected"),
    [
        ([1, 10, 100], 10, {}),
        ([1, 10, 100], 100, {"C": 1}),
        ([10, 1, 100], 1, {"C": -1}),
        ([1], 1, {}),
        ([1, math.inf], math.inf, {}),
        ([1, 10, math.inf], 10, {}),
    ],
)
def test_edges(Cs, best, expected):
    records = [record(C=C) for C in Cs]
    assert edges(slice_through(records[Cs.index(best)], records)) == expected


def test_named_gammas_take_their_place_among_the_numbers():
    records = [record(gamma="scale", gamma_value=0.5), record(gamma=1.0), record(gamma=0.1)]
    assert list(slice_through(records[0], records).axes["gamma"]) == [0.1, "scale", 1.0]


def test_wider_command_replaces_only_the_axes_at_an_edge():
    records = [record(0.9 if (C, g) == (10, 0.1) else 0.8, C=C, gamma=g) for C in (1, 10) for g in (0.01, 0.1, 1)]
    overrides = ["dataset.path=my data.csv", "++C=[1,10]", "gamma=0.01..1", "resume=true", "output_dir=out"]
    words = shlex.split(headline(sweep_of(records, overrides=overrides))[-1])
    assert words == ["python", "-m", "svmbench", overrides[0], "gamma=0.01..1", "C=[1,10,100,1000]"]


def test_a_long_axis_is_widened_as_a_range_of_the_same_density():
    assert widened({v: v for v in np.logspace(-2, 3, 11).tolist()}, -1) == "0.0001..1000:15"


@pytest.mark.parametrize(
    ("train", "cv", "C", "expected"),
    [
        (1.0, 0.8, 1, ["overfits", "A smaller C or gamma", "no smaller C or gamma was tried"]),
        (0.7, 0.69, 1, ["may underfit", "A larger C or gamma"]),
        (0.7, 0.69, math.inf, ["may underfit", "A larger gamma"]),
        (0.98, 0.97, 1, ["neither", "no reason to move"]),
    ],
)
def test_diagnosis(train, cv, C, expected):
    best = record(cv, C=C, train_accuracy=train)
    assert [words for words in expected if words not in diagnosis(slice_through(best, [best]))] == []


def test_the_headline_does_not_import_matplotlib():
    code = "import sys, svmbench.report.verdict; print('matplotlib' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "False"
