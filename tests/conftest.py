import os
import tempfile

import pytest
from cli import Project

os.environ["MLFLOW_DISABLE_TELEMETRY"] = "true"
os.environ.pop("MLFLOW_TRACKING_URI", None)


@pytest.fixture(scope="session", autouse=True)
def own_host_lock(tmp_path_factory):
    """The lock for timed fits lies in the temporary folder, and tests need not wait for one another."""
    os.environ["TMPDIR"] = tempfile.tempdir = str(tmp_path_factory.mktemp("tmp"))


@pytest.fixture
def project(tmp_path):
    with Project(tmp_path) as opened:
        yield opened
