"""Runs the command as a user does, in a folder of its own."""

import os
import socket
import subprocess
import sys
import time
import uuid
from contextlib import suppress

import pandas as pd
import psutil

from svmbench.tracking.address import Address

ONE_RUN = ("C=1", "gamma=0.5")


def wait_for(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.05)
    return found


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


class Project:
    def __init__(self, path):
        self.path, self._mark = path, uuid.uuid4().hex
        path.mkdir(exist_ok=True)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        for process in self.processes():
            with suppress(psutil.Error):
                process.kill()

    def start(self, *words, module="svmbench", output=subprocess.PIPE, **environment):
        environment = {**os.environ, "SVMBENCH_TEST_MARK": self._mark, **environment}
        command = [sys.executable, "-m", module, *map(str, words)]
        return subprocess.Popen(command, cwd=self.path, env=environment, stdout=output, stderr=output, text=True)

    def run(self, *words, code=0, **environment):
        process = self.start(*words, **environment)
        out, err = process.communicate(timeout=240)
        assert process.returncode == code, out + err
        assert "Traceback" not in err
        return subprocess.CompletedProcess(words, code, out, err)

    def processes(self):
        """Those started from here that still run, whoever their parent now is."""
        found = []
        for process in psutil.process_iter():
            with suppress(psutil.Error):
                if process.environ().get("SVMBENCH_TEST_MARK") == self._mark:
                    found.append(process)
        return found

    def write(self, name, text):
        (self.path / name).parent.mkdir(parents=True, exist_ok=True)
        (self.path / name).write_text(text, encoding="utf-8")

    def sweeps(self):
        return [p.parent for p in sorted(self.path.glob("outputs/*/*/manifest.json"), key=lambda p: p.stat().st_mtime)]

    def n_stored(self):
        return sum(path.read_text().count("\n") for path in self.path.glob("outputs/*/*/runs.jsonl"))

    def results(self):
        return pd.read_csv(self.sweeps()[-1] / "results.csv")

    def store(self, uri=None):
        from mlflow import MlflowClient

        return MlflowClient(uri or Address.of_file(self.path / "mlflow.db").uri)

    def tracked(self, uri=None):
        client = self.store(uri)
        return client.search_runs([experiment.experiment_id for experiment in client.search_experiments()])

    def add_troublemaker(self):
        """A classifier that misbehaves in the way that its C names, and is otherwise slow."""
        self.write("conf/solver/trouble.yaml", "trouble:\n  _target_: trouble.Trouble\n")
        self.write("trouble.py", TROUBLE)


TROUBLE = """
import ctypes, os, signal, time
from sklearn.svm import SVC

class Trouble(SVC):
    def fit(self, X, y):
        if self.C == 101:
            raise RuntimeError("=broken on purpose")
        if self.C == 102:
            os.kill(os.getpid(), signal.SIGSEGV)
        if self.C == 103:
            bytearray(2**60)
        if self.C == 104:
            open("stuck", "w").close()
            ctypes.PyDLL(None).sleep(600)  # in C, and holding the GIL
        time.sleep(0.05)
        return super().fit(X, y)
"""
