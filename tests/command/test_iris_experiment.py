"""The main job, and all that can be done with its sweep afterwards."""

import json
import re
import shutil
import signal
import socket

import numpy as np
import pandas as pd
import pytest
from cli import Project, wait_for
from sklearn.datasets import load_iris
from sklearn.model_selection import StratifiedKFold, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC


@pytest.fixture(scope="module")
def iris(tmp_path_factory):
    with Project(tmp_path_factory.mktemp("iris") / "my 100% project?") as project:
        project.printed = project.run("+experiment=iris").stdout
        yield project


def classic(results, kernel):
    return results[(results.kernel == kernel) & (results.C == 1) & (results.gamma.fillna(0.5) == 0.5)]


@pytest.mark.parametrize(("kernel", "correct", "n_support"), [("linear", 122, 77), ("rbf", 123, 86), ("poly", 112, 94)])
def test_every_solver_reproduces_e1071(iris, kernel, correct, n_support):
    runs = classic(iris.results(), kernel)
    assert list(runs.solver) == ["smo", "qp", "sklearn"]
    assert (abs((runs.train_accuracy * 150).round() - correct) <= 1).all()
    assert (abs(runs.n_support - n_support) <= 2).all()
    np.testing.assert_allclose(runs.dual_objective, runs.dual_objective.iloc[0], rtol=1e-4)


def test_our_solvers_reach_a_kkt_point_in_every_run(iris):
    ours = iris.results().query("solver != 'sklearn'")
    assert len(ours) == 80
    assert (ours.status == "ok").all()
    assert (ours.kkt_violation <= 2e-3).all()


def test_what_does_not_apply_is_empty(iris):
    results = iris.results()
    assert results.test_accuracy.isna().all()
    assert results.query("kernel == 'linear'").gamma.isna().all()


def test_scores_are_those_of_a_pipeline_without_leakage(iris):
    X, y = load_iris(return_X_y=True)
    folds = StratifiedKFold(5, shuffle=True, random_state=0)
    for run in iris.results().query("solver == 'sklearn' and kernel == 'rbf'").itertuples():
        scores = cross_val_score(make_pipeline(StandardScaler(), SVC(C=run.C, gamma=run.gamma)), X[:, :2], y, cv=folds)
        assert (run.cv_score, run.cv_score_std) == pytest.approx((scores.mean(), scores.std()))


def test_each_row_is_one_flat_tracked_run(iris):
    tracked = {run.info.run_id: run for run in iris.tracked()}
    results = iris.results()
    assert sorted(tracked) == sorted(results.run_id)
    for row in results.itertuples():
        run = tracked[row.run_id]
        assert (run.info.status, run.data.params["solver"]) == ("FINISHED", row.solver)
        assert run.data.metrics["cv_score"] == pytest.approx(row.cv_score)
        assert run.data.metrics["log10_C"] == np.log10(row.C)
        assert run.inputs.dataset_inputs[0].dataset.name == "iris_sepal"
        assert "mlflow.parentRunId" not in run.data.tags


def test_the_terminal_and_the_folder_hold_the_answer(iris):
    (folder,) = iris.sweeps()
    for part in ("Leaderboard", "Winner: ", f"{folder.name}/report.html", "python -m svmbench ui"):
        assert part in iris.printed
    assert len(json.loads((folder / "findings.json").read_text())["plane"]["regions"]) == 4
    assert (folder / "figures" / "decision-regions.png").exists()


def test_the_report_is_rebuilt_to_the_byte_from_a_moved_folder(iris, project):
    shutil.copytree(iris.sweeps()[0], project.path / "copy")
    (project.path / "copy" / "report.html").unlink()
    project.run("report", "copy")
    assert (project.path / "copy" / "report.html").read_bytes() == (iris.sweeps()[0] / "report.html").read_bytes()


def test_the_report_is_rebuilt_to_the_byte_from_a_moved_store(iris, project):
    (folder,) = iris.sweeps()
    shutil.copy(iris.path / "mlflow.db", project.path)
    shutil.copytree(iris.path / "mlartifacts", project.path / "mlartifacts")
    written = project.run("report", folder.name).stdout.removeprefix("Report: ").strip()
    assert (project.path / written).read_bytes() == (folder / "report.html").read_bytes()
    assert project.tracked()[0].info.artifact_uri.startswith(project.path.as_uri())


def test_a_copied_folder_reproduces_identically_and_an_edit_is_found(iris, project):
    shutil.copytree(iris.sweeps()[0], project.path / "copy")
    results = pd.read_csv(project.path / "copy" / "results.csv", dtype=str)
    results.loc[5, "n_support"] = "3"
    results.to_csv(project.path / "copy" / "results.csv", index=False)
    printed = project.run("reproduce", "copy", code=1).stdout
    assert re.findall(r"Differs: .*n_support 3 ", printed) == ["Differs: smo rbf C=1 gamma=0.1: n_support 3 "]
    same = ["cv_score", "train_accuracy", "n_support", "dual_objective"]
    pd.testing.assert_frame_equal(project.results()[same], iris.results()[same])


@pytest.mark.skipif(not shutil.which("chromium"), reason="no chromium on PATH, so the MLflow UI is not tested")
def test_the_ui_link_opens_the_best_runs_and_two_can_be_compared(iris):
    from playwright.sync_api import expect, sync_playwright

    winner = re.search(r"Winner: (.*?), with", iris.printed)[1]
    with socket.create_server(("127.0.0.1", 0)) as busy, sync_playwright() as playwright:
        server = iris.start("ui", f"port={busy.getsockname()[1]}")
        link = server.stdout.readline().strip()
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport={"width": 1700, "height": 900})
        page.route(lambda url: not url.startswith("http://127.0.0.1:"), lambda route: route.abort())
        page.goto(link)
        expect(page.locator('[row-index="0"]').first).to_contain_text(winner, timeout=90_000)
        expect(page.get_by_role("columnheader", name="cv_score").first).to_be_visible()
        for row in (0, 1):
            page.locator(f'[row-index="{row}"] input[type=checkbox]').first.check()
        page.get_by_role("button", name="Compare").click()
        expect(page.get_by_text("Comparing 2 Runs").first).to_be_visible(timeout=30_000)
        expect(page.get_by_text("Parallel Coordinates Plot")).to_be_visible()
        browser.close()
    server.send_signal(signal.SIGTERM)
    assert server.wait(20) == 0
    wait_for(lambda: not iris.processes(), 10)
