"""Dask, and Hydra's launchers."""

import subprocess

import pandas as pd
import pytest
from cli import ONE_RUN, Project, free_port, listening, wait_for


def test_a_cluster_that_loses_a_worker_gives_the_local_scores(project, tmp_path_factory):
    project.add_troublemaker()
    words = ("dataset=wine", "solver=[trouble,smo]", "C=0.1..10:6", "gamma=[0.01,0.1]", "cv=2")
    port = free_port()
    address = f"tcp://127.0.0.1:{port}"
    with Project(tmp_path_factory.mktemp("cluster")) as cluster:
        quiet = {"module": "dask", "output": subprocess.DEVNULL}
        loopback = ("--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0")
        cluster.start("scheduler", "--port", port, *loopback, **quiet)
        wait_for(lambda: listening(port))
        doomed = cluster.start("worker", address, "--nthreads", 1, "--no-nanny", *loopback, **quiet)
        cluster.start("worker", address, "--nthreads", 1, *loopback, **quiet)
        process = project.start(*words, f"cluster={address}")
        wait_for(lambda: project.n_stored() >= 2 or process.poll() is not None)
        doomed.kill()
        errors = process.communicate(timeout=240)[1]
        assert process.returncode == 0, errors
    remote = project.results()
    assert remote.host.notna().all()
    project.run(*words)
    columns = ["solver", "C", "gamma", "status", "cv_score", "n_support"]
    pd.testing.assert_frame_equal(remote[columns], project.results()[columns])


@pytest.mark.parametrize("launcher", ["basic", "joblib", "submitit_local"])
def test_multirun_makes_a_sweep_for_each_job(project, launcher):
    project.add_troublemaker()
    project.run("dataset=wine,moons", "-m", "solver=trouble", *ONE_RUN, "cv=2", f"hydra/launcher={launcher}")
    assert sorted(folder.parent.name for folder in project.sweeps()) == ["moons", "wine"]
    assert len(project.tracked()) == 2
    if launcher == "basic":
        page = project.path / project.run("report", *project.sweeps()).stdout.removeprefix("Report: ").strip()
        assert "moons" in page.read_text()
        assert "wine" in page.read_text()
