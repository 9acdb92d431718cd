import shlex

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import sparse

from svmbench import recommend


@pytest.mark.parametrize(
    ("m", "n", "rule", "runner_up"),
    [
        (10, 10_000, 1, None),
        (1000, 10_000, 1, None),
        (10, 1, 2, None),
        (10_000, 1000, 2, None),
        (30_000, 20, 2, 3),
        (50_000, 20, 3, None),
        (5000, 2000, 1, 2),
        (30_000, 1500, 2, 1),
        (10**6, 5000, 1, 3),
        (50, 500, 1, 2),
    ],
)
def test_ngs_rules_and_their_grey_zones(m, n, rule, runner_up):
    advice = recommend(n_samples=m, n_features=n)
    assert (advice.rule, advice.runner_up) == (rule, runner_up)
    assert advice.kernel == ("linear" if rule == 1 else "rbf")
    assert ("grey zone" in advice.reason) == (runner_up is not None)


@settings(max_examples=200, derandomize=True, database=None)
@given(st.integers(1, 10**10), st.integers(1, 10**10))
def test_every_shape_gets_a_command_on_one_line(m, n):
    advice = recommend(n_samples=m, n_features=n)
    commands = [line for line in str(advice).splitlines() if "python -m svmbench" in line]
    assert commands[0] == advice.command
    assert shlex.split(advice.command)[:5] == ["python", "-m", "svmbench", "dataset=file", "dataset.path=<YOUR_FILE>"]


def test_categories_count_as_encoded():
    frame = pd.DataFrame({"x": np.arange(3000) / 7, "town": [f"t{i % 1500}" for i in range(3000)]})
    frame = frame.assign(customer=[f"c{i}" for i in range(3000)], joined=pd.date_range("2020", periods=3000))
    assert "1,501 features" in recommend(frame, np.arange(3000) % 2).reason


def test_our_additions_leave_ngs_rule_alone():
    X, y = sparse.random_array((500, 20), density=0.1, rng=0), np.arange(500) < 10
    advice = recommend(X, y)
    assert advice.reason == recommend(n_samples=500, n_features=20).reason
    assert len(advice.notes) == 2
    assert "class_weight=balanced" in advice.command


@pytest.mark.parametrize("shape", [{}, {"n_samples": 0, "n_features": 3}, {"n_samples": 2.5, "n_features": 3}])
def test_a_bad_shape_is_refused(shape):
    with pytest.raises(ValueError, match="n_samples"):
        recommend(**shape)


def test_thresholds_come_from_conf_and_the_command_runs_as_printed(project):
    project.write("conf/rules/tiny.yaml", "defaults: [ng]\nmany_examples: 100\nmoderate_examples: 50\n")
    printed = project.run("recommend", "dataset=wine", "rules=tiny").stdout
    assert printed.startswith("Rule 3")
    command = next(line for line in printed.splitlines() if line.startswith("python -m svmbench"))
    project.run(*shlex.split(command)[3:])
    results = project.results()
    assert set(results.features) == {"nystroem"}
    assert results.cv_score.max() > 0.95
    assert results.fit_seconds.notna().sum() == 1
