"""A mistake gets one message and exit 2, and nothing is written."""

import signal
import subprocess
import sys

import pytest
from cli import free_port
from hypothesis import given, settings
from hypothesis import strategies as st

from svmbench.cli.composition import compose
from svmbench.cli.convert import settings_of
from svmbench.cli.main import main
from svmbench.cli.words import sort_words


@pytest.fixture
def refused(project, monkeypatch, capsys):
    monkeypatch.chdir(project.path)
    monkeypatch.setattr(sys, "path", list(sys.path))
    monkeypatch.setattr(signal, "signal", lambda *_: signal.SIG_DFL)

    def message_for(*words):
        before = set(project.path.rglob("*"))
        assert main(words) == 2
        assert set(project.path.rglob("*")) == before
        return capsys.readouterr().err

    return message_for


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("kernal=rbf", "Did you mean 'kernel'?"),
        ("+gama=1", "Did you mean 'gamma'?"),
        ("target=x", "Did you mean 'dataset.target'?"),
        ("solver=[smo,sklern]", "Unknown solver 'sklern'. Did you mean 'sklearn'?"),
        ("kernel=RBF", "Did you mean 'rbf'?"),
        ("dataset=wines", "Did you mean 'wine'?"),
        ("dataset=[wine,iris]", "one data set"),
        ("+experiment=irs", "Did you mean 'iris'?"),
        ("C=0", "C must be a positive number"),
        ("C=[1,-1]", "C must be a positive number"),
        ("-m C=1,-1", "C must be a positive number"),
        ("-m seed=0,1 kernel=rbf,RBF", "Did you mean 'rbf'?"),
        ("-m seed=0,1 --cfg job", "Leave out -m"),
        ("C=nan", "C must be a positive number"),
        ("C=[]", "no runs"),
        ("solver=[]", "no runs"),
        ("C=10..1", "empty range"),
        ("C=1..10:0", "asks for 0 values"),
        ("gamma=big", "not understood"),
        ("C=[1,", "Cannot read"),
        ("cv=many", "cv"),
        ("scoring=acuracy", "Did you mean 'accuracy'?"),
        ("scoring=f1", "cannot score 3 classes"),
        ("scoring=neg_log_loss", "needs probabilities"),
        ("C=1..10:1000 gamma=1..10:1000", "over 100,000 runs"),
        ("dataset=digits features=poly degree=9", "features=nystroem"),
        ("dataset.path=absent.csv dataset.target=y", "absent.csv"),
        ("tracking.uri=./mlruns", "file store"),
        ("reprot", "Did you mean 'report'?"),
        ("report nowhere", "no finished sweep"),
        ("predict", "Usage"),
        ("recommend n_samples=10", "n_features"),
        ("ui", "Run a sweep here first"),
    ],
)
def test_a_mistake_is_named(refused, words, message):
    assert message in refused(*words.split())


@pytest.mark.parametrize(
    ("file", "text", "word", "message"),
    [
        ("experiment/iris.yaml", "# @package _global_\nC: 5\n", "+experiment=iris", "shadowed"),
        ("experiment/mine.yaml", "C: 5\n", "+experiment=mine", "# @package _global_"),
        ("experiment/mine.yaml", "# @package _global_\nkernal: rbf\n", "+experiment=mine", "Did you mean 'kernel'?"),
        ("experiment/mine.yaml", "# @package _global_\nsolver: [smo]\n", "+experiment=mine", "override /solver"),
        ("experiment/mine.yaml", "# @package _global_\nC: [1\n", "+experiment=mine", "mine.yaml"),
        ("solver/mine.yaml", "_target_: sklearn.svm.SVC\n", "solver=mine", "own name"),
        ("solver/mine.yaml", "mine:\n  _target_: absent.Solver\n", "solver=mine", "No module named 'absent'"),
        ("solver/mine.yaml", "mine:\n  _target_: builtins.dict\n", "solver=mine", "neither a dual solver"),
    ],
)
def test_a_faulty_config_file_is_named(refused, project, file, text, word, message):
    project.write(f"conf/{file}", text)
    assert message in refused(word)


def test_a_missing_extra_gives_its_install_command(refused, monkeypatch):
    monkeypatch.delitem(sys.modules, "svmbench.solvers.cvxopt", raising=False)
    monkeypatch.setitem(sys.modules, "cvxopt", None)
    assert "pip install '.[cvxopt]'" in refused("solver=cvxopt")


def test_an_existing_folder_is_never_overwritten(refused, project):
    project.write("mine/config.yaml", "precious")
    assert "never overwrites" in refused("output_dir=mine")
    assert "never overwrites" in refused("output_dir=mine", "resume=true")


def test_an_unreachable_server_or_cluster_is_named_without_credentials(refused, monkeypatch):
    monkeypatch.setenv("MLFLOW_TRACKING_URI", "")
    message = refused(f"tracking.uri=http://me:hunter2@127.0.0.1:{free_port()}")
    assert "cannot be reached" in message
    assert "hunter2" not in message


@pytest.mark.parametrize("word", ["--help", "kernal=rbf", "recommend n_samples=9 n_features=2"])
def test_quick_answers_load_nothing_heavy(word):
    script = f"from svmbench.cli.main import main; import sys; main({word.split()}); print(sorted(sys.modules))"
    loaded = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout
    assert "'svmbench.cli.main'" in loaded
    assert not [name for name in ("mlflow", "numba", "matplotlib", "numpy") if f"'{name}'" in loaded]


def parsed(*words):
    return settings_of(compose(sort_words(words)))


@pytest.mark.parametrize(
    ("text", "values"),
    [
        ("0.01..1000", (0.01, 0.1, 1, 10, 100, 1000)),
        ("1e-3..1e3:3", (0.001, 1, 1000)),
        ("2**-5..2**15:11", tuple(2.0**power for power in range(-5, 16, 2))),
        ("[2**-5,1,1.0,inf]", (1 / 32, 1, float("inf"))),
        ("1,10", (1, 10)),
        ("5..5", (5,)),
    ],
)
def test_grid_values(text, values):
    assert values == parsed(f"C={text}").grid.C


@pytest.mark.parametrize(
    "name", ["流失", "1.10", "a b (c) [d]", "é=#&", "it's", "${oc.env:HOME}", "\\${x}", "a,b", "~x"]
)
def test_names_reach_the_data_layer_as_typed(name):
    assert parsed("dataset=file", f"dataset.target={name}").dataset.target == name


@settings(max_examples=25, derandomize=True, deadline=None, database=None)
@given(st.text("a1\\${}[](),:'\" 中", max_size=8))
def test_any_name_survives_hydra(name):
    assert parsed("dataset=file", f"dataset.target=x{name}").dataset.target == f"x{name}"


def test_name_lists():
    assert parsed("dataset=file", 'dataset.drop=[id, 1.10,"b, c",名]').dataset.drop == ("id", "1.10", "b, c", "名")


def test_the_command_line_overrides_an_experiments_data_set():
    assert parsed("+experiment=iris", "dataset=iris").dataset.source == "iris"
