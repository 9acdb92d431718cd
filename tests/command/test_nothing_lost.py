"""Failures, interruptions and races."""

import shlex
import signal
import subprocess
from contextlib import suppress

import psutil
import pytest
from cli import ONE_RUN, Project, free_port, listening, wait_for

SLOW = ("solver=trouble", "C=1..10:10", "gamma=0.5", "cv=2")


def assert_stored_once(project, n_runs, uri=None):
    results, tracked = project.results(), project.tracked(uri)
    assert len(project.sweeps()) == 1
    assert list(results["index"]) == list(range(n_runs))
    assert sorted(run.info.run_id for run in tracked) == sorted(results.run_id)
    assert {run.info.status for run in tracked} == {"FINISHED"}


def test_each_kind_of_failure_becomes_a_record_and_the_sweep_goes_on(project):
    project.add_troublemaker()
    project.run("solver=trouble", "C=[101,102,103,104,1]", "gamma=0.5", "cv=2", "timeout=2", "n_jobs=1")
    results = project.results()
    assert list(results.status) == ["failed", "failed", "failed", "timeout", "ok"]
    for message, cause in zip(results.message, ["broken on purpose", "SIGSEGV", "Memory", "timeout=2"], strict=False):
        assert cause in message
    assert results.cv_score.isna().sum() == 4
    assert not project.processes()


def test_a_bad_C_does_not_take_its_chain_with_it(project):
    project.run("dataset=iris_sepal", "solver=[smo,sklearn]", "kernel=linear", "C=[1,inf]")
    assert list(project.results().status) == ["ok", "failed"] * 2
    assert "not separable" in project.results().message[1]


def test_with_no_ok_run_the_exit_code_is_one(project):
    project.run("solver=[liblinear,smo]", "kernel=rbf", "max_iter=1", *ONE_RUN, code=1)
    assert list(project.results().status) == ["unsupported", "not_converged"]


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupted_sweep_prints_the_command_that_finishes_it(project, number):
    project.add_troublemaker()
    process = project.start(*SLOW)
    wait_for(lambda: project.n_stored() >= 3)
    process.send_signal(number)
    message = process.communicate(timeout=20)[1]
    assert process.returncode == 130
    assert not project.processes()
    assert "RUNNING" not in {run.info.status for run in project.tracked()}
    if number == signal.SIGINT:
        assert "seed was 0 and is now 1" in project.run(*SLOW, "seed=1", "resume=true", code=2).stderr
    project.run(*shlex.split(message.splitlines()[-1])[3:])
    assert_stored_once(project, 10)


def test_resume_survives_a_kill_at_each_stage(project):
    project.add_troublemaker()
    stages = [
        lambda: (project.path / "mlflow.db.draft").exists(),
        lambda: project.n_stored() >= 4,
        lambda: list(project.path.glob("outputs/*/*/report.html")),
    ]
    for reached in stages:
        process = project.start(*SLOW, "refit=all", "resume=true")
        wait_for(reached)
        process.kill()
        wait_for(lambda: not project.processes(), 10)
        for journal in project.path.glob("outputs/*/*/runs.jsonl"):
            journal.write_text(journal.read_text() + '{"run": {"ind')
    project.run(*SLOW, "resume=true")
    assert_stored_once(project, 10)


def test_a_worker_stuck_in_c_dies_with_a_killed_parent(project):
    project.add_troublemaker()
    process = project.start("solver=trouble", "C=104", "gamma=1")
    wait_for((project.path / "stuck").exists)
    assert len(project.processes()) > 1
    process.kill()
    wait_for(lambda: not project.processes(), 10)


def test_four_commands_at_once_in_an_empty_folder(project):
    processes = [project.start("C=[1,10]", "gamma=0.5") for _ in range(4)]
    errors = [process.communicate(timeout=240)[1] for process in processes]
    assert [process.returncode for process in processes] == [0] * 4, errors
    assert not [error for error in errors if "Tracking stopped" in error]
    assert len(project.sweeps()) == 4
    assert [run.info.status for run in project.tracked()] == ["FINISHED"] * 8


def test_a_server_that_dies_midway_gets_its_runs_on_resume(project, tmp_path_factory):
    project.add_troublemaker()
    port = free_port()
    words = (*SLOW, f"tracking.uri=http://me:hunter2@127.0.0.1:{port}")
    with Project(tmp_path_factory.mktemp("server")) as host:

        def start_server():
            options = ("server", "--host", "127.0.0.1", "--port", port, "--workers", 1)
            host.start(*options, module="mlflow", output=subprocess.DEVNULL, MLFLOW_SERVER_ENABLE_JOB_EXECUTION="false")
            wait_for(lambda: listening(port))

        start_server()
        process = project.start(*words)
        wait_for(lambda: project.n_stored() >= 3)
        for server in host.processes():
            with suppress(psutil.Error):
                server.kill()
        printed = "".join(process.communicate(timeout=120))
        assert (process.returncode, len(project.results())) == (0, 10)
        assert "resume=true" in printed

        start_server()
        printed += project.run(*words, "resume=true").stdout
        assert_stored_once(project, 10, f"http://127.0.0.1:{port}")
        files = [path for root in (project.path, host.path) for path in root.rglob("*") if path.is_file()]
        assert not [path for path in files if b"hunter2" in path.read_bytes()]
        assert "hunter2" not in printed
