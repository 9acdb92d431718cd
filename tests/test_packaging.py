"""The wheel, and what users stored with earlier releases."""

import io
import json
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pandas as pd
import pytest

ROOT = Path(__file__).parent.parent
STORED = ROOT / "tests" / "stored" / "format1"


def test_the_wheel_holds_every_file_under_svmbench_alone_and_runs_elsewhere(tmp_path, project):
    source, site = tmp_path / "source", tmp_path / "site"
    for name in ("svmbench", "solvers", "conf"):
        shutil.copytree(ROOT / name, source / name, ignore=shutil.ignore_patterns("__pycache__"))
    inside = [path.relative_to(source) for path in source.rglob("*") if path.is_file()]
    for name in ("pyproject.toml", "README.md"):
        shutil.copy(ROOT / name, source)
    subprocess.run(
        [sys.executable, "-m", "build", "--wheel", "--no-isolation", source], check=True, capture_output=True
    )
    with zipfile.ZipFile(next(source.glob("dist/*.whl"))) as wheel:
        shipped = {name for name in wheel.namelist() if ".dist-info/" not in name}
        wheel.extractall(site)
    assert shipped == {f"svmbench/{path}".replace("svmbench/svmbench/", "svmbench/") for path in inside}

    # A file in the way of each cache folder makes the install as good as read-only, even for root.
    for package in site.rglob("__init__.py"):
        (package.parent / "__pycache__").touch()
    project.write("solvers/__init__.py", "raise ImportError('this one belongs to the user')")
    project.run("C=1", "gamma=1", PYTHONPATH=str(site), XDG_CACHE_HOME=str(tmp_path / "cache"))
    assert list(project.results().status) == ["ok"]
    assert list((tmp_path / "cache").rglob("*.nbi"))


@pytest.fixture
def stored(project):
    shutil.copytree(STORED, project.path, dirs_exist_ok=True)
    return project


def test_a_format_1_folder_still_reports_predicts_and_reproduces(stored):
    stored.run("report", "sweep")
    assert "Winner: smo rbf C=1 gamma=0.5" in (stored.path / "sweep" / "report.md").read_text()
    predicted = pd.read_csv(io.StringIO(stored.run("predict", "sweep", "plants.csv", "scores=true").stdout))
    pd.testing.assert_frame_equal(predicted, pd.read_csv(STORED / "predictions.csv"))
    assert "The results match" in stored.run("reproduce", "sweep").stdout


@pytest.mark.parametrize("words", ["report sweep", "predict sweep plants.csv", "reproduce sweep"])
def test_a_newer_format_is_named(stored, words):
    (stored.path / "sweep" / "manifest.json").write_text(json.dumps({"format_version": 2}))
    assert "Upgrade svmbench" in stored.run(*words.split(), code=2).stderr
