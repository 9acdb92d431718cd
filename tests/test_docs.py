"""Runs what the manual shows: `sh` and `python` blocks, after saving each block that has a title."""

import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

from svmbench.cli.schema import KEYS

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(r'^```(\w+)(?: title="(.+?)")?\n(.*?)^```', re.MULTILINE | re.DOTALL)


@pytest.mark.parametrize("page", [page for page in PAGES if BLOCK.search(page.read_text())], ids=lambda page: page.name)
def test_examples_run(page, project):
    for language, title, text in BLOCK.findall(page.read_text()):
        if title:
            project.write(title, text)
        elif language == "python":
            assert subprocess.check_output([sys.executable, "-c", text], cwd=project.path)
        elif language == "sh":
            for line in text.splitlines():
                words = shlex.split(line, comments=True)
                assert words[:3] == ["python", "-m", "svmbench"]
                assert project.run(*words[3:]).stdout
    if page.name == "solvers.md":
        results = project.results().set_index("solver")
        assert results.loc["greedy"].within_tolerance.all()
        expected = list(results.loc["sklearn"].dual_objective)
        assert list(results.loc["greedy"].dual_objective) == pytest.approx(expected, rel=1e-4)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    links = re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text())
    assert [link for link in links if not (page.parent / link).exists()] == []


def test_every_key_is_documented():
    named = set(re.findall(r"`([\w.]+)[`=]", "".join(page.read_text() for page in PAGES)))
    named |= {f"rules.{key}" for key in yaml.safe_load((ROOT / "conf/rules/ng.yaml").read_text())}
    assert set(KEYS) - named == {"rules", "tracking", "experiment"}  # groups, which hold no value
