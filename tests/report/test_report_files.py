import math
import os
import pickle
import subprocess
import sys
from html import escape

import matplotlib
import numpy as np
import pytest
from markdown_it import MarkdownIt
from saved_sweeps import ODD_LABELS, fitted_sweep, record, sweep_of
from sklearn.datasets import make_blobs

from svmbench.records import Run, RunRecord
from svmbench.report import lettering as lettering_module
from svmbench.report.lettering import lettering
from svmbench.report.plot_regions import _depths
from svmbench.report.write import write_comparison, write_report

# Matplotlib warns of each glyph that it cannot draw.
pytestmark = pytest.mark.filterwarnings("error")

FIT = {"fit_seconds": 0.01, "predict_seconds": 0.001, "n_support": 40, "train_accuracy": 0.92}


@pytest.fixture(scope="module")
def odd():
    X, y = make_blobs(200, n_features=3, centers=len(ODD_LABELS), cluster_std=2, random_state=0)
    return fitted_sweep(X, y, ODD_LABELS, axes=("$\\x$", "花萼"), dataset="<i>odd</i>")


def files(folder):
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in folder.rglob("*.*")}


def figures(folder):
    return {path.stem for path in (folder / "figures").iterdir()}


def test_bytes_depend_on_the_sweep_alone(odd, tmp_path):
    before = matplotlib.rcParams["font.size"]
    write_report(odd, tmp_path / "here")
    assert matplotlib.rcParams["font.size"] == before
    assert matplotlib.rcParams["text.parse_math"]

    (tmp_path / "sweep.pickle").write_bytes(pickle.dumps(odd))
    (tmp_path / "matplotlibrc").write_text("figure.facecolor: black\nlines.linewidth: 9\ntext.usetex: True\n")
    code = (
        "import pathlib, pickle, sys; from svmbench.report.write import write_report;"
        "p = pathlib.Path(sys.argv[1]);"
        "write_report(pickle.loads((p / 'sweep.pickle').read_bytes()), p / 'there')"
    )
    environment = {**os.environ, "PYTHONHASHSEED": "7", "MATPLOTLIBRC": str(tmp_path / "matplotlibrc")}
    subprocess.run([sys.executable, "-c", code, tmp_path], env=environment, check=True)
    assert files(tmp_path / "there") == files(tmp_path / "here")
    assert figures(tmp_path / "here") == {"heat-maps", "trade-offs", "decision-regions", "confusion", "fit-times"}


def test_labels_stay_text_in_markdown(odd, tmp_path):
    write_report(odd, tmp_path)
    source = (tmp_path / "report.md").read_text(encoding="utf-8")
    rendered = MarkdownIt("commonmark").enable("table").render(source)
    assert [label for label in ODD_LABELS if f"<td>{escape(label)}</td>" not in rendered] == []
    assert "<i>" not in rendered
    assert "\\$x\\$" in source
    assert "This is a projection of 3 features" in source


def test_stale_figures_go_and_failures_keep_their_reasons(tmp_path):
    write_report(sweep_of([record()]), tmp_path)
    assert figures(tmp_path) == {"confusion"}
    (tmp_path / "figures" / "mine.png").touch()
    write_report(sweep_of([RunRecord(Run(0, "qp", "rbf", 1.0), "failed", "out of\nmemory")]), tmp_path)
    assert figures(tmp_path) == {"mine"}
    assert "| qp rbf C=1 | failed | out of memory |" in (tmp_path / "report.md").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("sweep", "expected_figures", "words"),
    [
        (sweep_of([], n_runs=3), set(), "0 of 3 runs"),
        (
            sweep_of([record(kernel=None, C=None, solver="forest", **FIT), record(0.8, **FIT)]),
            {"confusion", "trade-offs"},
            "Winner: forest,",
        ),
        (
            sweep_of(
                [
                    record(-0.2, C=math.inf, gamma="scale", gamma_value=0.5, **FIT),
                    record(-12.5, C=math.inf),
                    record(gamma="scale", status="timeout"),
                    record(-0.4),
                ],
                scoring="neg_log_loss",
            ),
            {"confusion", "heat-maps"},
            "smo rbf C=inf gamma=scale, with cross-validated neg_log_loss -0.2000",
        ),
        (
            sweep_of(
                [record(0.7 + d / 20, kernel="poly", C=C, run={"degree": d}, **FIT) for d in (2, 3) for C in (1, 9)]
                + [record(0.8, run={"features": "nystroem", "n_components": n}, **FIT) for n in (50, 100)]
            ),
            {"confusion", "heat-maps", "trade-offs"},
            "| nystroem | 100 |",
        ),
        (
            sweep_of(
                [record(cv_confusion=[[i, j % 300, 2] for i in range(300) for j in (i, i + 1)])],
                classes=[f"c{i}" for i in range(300)],
                train_class_sizes=[4] * 300,
                test_class_sizes=[0] * 300,
            ),
            {"confusion"},
            "| 300 | c299 | 4 | 2 | 0.5000 | 0.5000 |",
        ),
    ],
    ids=["no records", "plug-in", "hard margin and refit=best", "degrees and features", "300 classes"],
)
def test_unusual_sweeps(sweep, expected_figures, words, tmp_path):
    write_report(sweep, tmp_path)
    assert figures(tmp_path) == expected_figures
    assert words in (tmp_path / "report.md").read_text(encoding="utf-8")


def test_two_thousand_runs_are_all_listed_in_under_five_megabytes(tmp_path):
    rng = np.random.default_rng(0)
    records = [
        record(rng.uniform(0.5, 0.9), solver, C=C, gamma=gamma, **FIT)
        for C in np.logspace(-2, 3, 40).tolist()
        for gamma in np.logspace(-3, 1, 25).tolist()
        for solver in ("smo", "sklearn")
    ]
    write_report(sweep_of(records), tmp_path)
    page = (tmp_path / "report.html").read_bytes()
    assert len(page) < 5_000_000
    assert page.partition(b'<table id="runs"')[2].partition(b"</table>")[0].count(b"<tr") == 1 + 2000


def test_comparison(odd, tmp_path):
    failed = sweep_of([record(**FIT), record(solver="qp", status="timeout")], sweep_id="second")
    write_comparison([odd, failed, sweep_of([], sweep_id="third")], tmp_path)
    text = (tmp_path / "report.md").read_text(encoding="utf-8")
    assert figures(tmp_path) == {"performance-profiles"}
    assert "over 7 problems" in text
    assert "| qp | 7 | 6 |" in text
    assert "| toy (third) |" in text


def test_classes_are_numbered_without_a_font_for_them(odd, tmp_path, monkeypatch):
    monkeypatch.setattr(lettering_module, "_FALLBACKS", ())
    assert lettering(["猫", "dog"]).labels == ["#1", "#2"]
    write_report(odd, tmp_path)
    text = (tmp_path / "report.md").read_text(encoding="utf-8")
    assert "Classes are numbered" in text
    assert "| 7 | 山鸢尾 |" in text


def test_long_labels_are_cut_in_the_middle_unless_that_makes_them_equal():
    assert lettering(["abcdefghij1", "abcdefghij2"], limit=7).labels == ["abcd…j1", "abcd…j2"]
    assert lettering(["abcde1fghij", "abcde2fghij"], limit=7).labels == ["#1", "#2"]


def test_smoothing_moves_no_grid_point_out_of_its_region():
    predicted = np.random.default_rng(0).choice([0, 2, 5], (30, 30), p=[0.8, 0.1, 0.1])
    depths = _depths(predicted, None)
    assert [np.array_equal(depths[label] > 0, predicted == label) for label in (0, 2, 5)] == [True] * 3
