"""The manifest: what was run, on which data, with what software and hardware."""

import platform
import secrets
import shlex
import subprocess
from collections.abc import Sequence
from contextlib import suppress
from datetime import UTC, datetime
from importlib import metadata
from pathlib import Path

import numpy as np
import psutil

import svmbench
from svmbench.data.dataset import Dataset
from svmbench.data.prepare import scaling_note
from svmbench.data.splits import Splits
from svmbench.engine.scoring import ABOUT_ONE_CLASS
from svmbench.recommender import Recommendation
from svmbench.records import FORMAT_VERSION, Advice, Manifest
from svmbench.settings import Execution, Settings

LIBRARIES = "numpy scipy scikit-learn numba pandas matplotlib mlflow hydra-core cvxopt scikit-learn-intelex"


def command_line(words: Sequence[str]) -> str:
    return shlex.join(["python", "-m", "svmbench", *words])


def versions() -> dict[str, str]:
    found = {"svmbench": svmbench.__version__, "python": platform.python_version()}
    for name in LIBRARIES.split():
        with suppress(metadata.PackageNotFoundError):
            found[name] = metadata.version(name)
    return found


def hardware() -> dict[str, str]:
    info = Path("/proc/cpuinfo")
    models = (
        line.partition(":")[2].strip()
        for line in (info.read_text() if info.exists() else "").splitlines()
        if line.startswith("model name")
    )
    return {
        "cpu": next(models, platform.machine()),
        "cores": str(psutil.cpu_count()),
        "memory": f"{psutil.virtual_memory().total / 2**30:.0f} GB",
        "system": f"{platform.system()} {platform.machine()}",
    }


def _git_commit() -> str | None:
    """Of the working directory, where the user's configs and solvers are."""
    command = ["git", "describe", "--always", "--dirty", "--abbrev=40", "--exclude=*"]
    try:
        return subprocess.run(command, capture_output=True, text=True, check=True).stdout.strip()
    except (OSError, subprocess.CalledProcessError):
        return None


def make_manifest(
    settings: Settings, execution: Execution, dataset: Dataset, splits: Splits, n_runs: int, advice: Recommendation
) -> Manifest:
    now, n_classes = datetime.now(UTC), len(dataset.schema.classes)
    notes = [scaling_note(dataset, settings.scale)]
    if settings.scoring in ABOUT_ONE_CLASS and n_classes == 2:
        positive = dataset.schema.classes[dataset.positive]
        notes.append(f"{settings.scoring} is that of the class '{positive}'. dataset.positive chooses the other.")
    return Manifest(
        format_version=FORMAT_VERSION,
        sweep_id=f"{now:%Y%m%d-%H%M%S}-{secrets.token_hex(3)}",
        experiment=execution.tracking_experiment or execution.name or dataset.name,
        created=now.isoformat(timespec="seconds"),
        command=command_line(execution.overrides),
        overrides=list(execution.overrides),
        dataset=dataset.name,
        data_hash=dataset.fingerprint,
        split_hash=splits.fingerprint,
        data_summary=[*dataset.summary, *splits.notes, *filter(None, notes)],
        classes=list(dataset.schema.classes),
        train_class_sizes=np.bincount(dataset.y[splits.train], minlength=n_classes).tolist(),
        test_class_sizes=np.bincount(dataset.y[splits.test], minlength=n_classes).tolist(),
        n_features=dataset.n_encoded_features,
        n_runs=n_runs,
        seed=settings.seed,
        cv=settings.cv,
        scoring=settings.scoring,
        tol=settings.tol,
        versions=versions(),
        hardware=hardware(),
        git_commit=_git_commit(),
        advice=Advice(advice.rule, advice.kernel, advice.features, advice.solver, advice.reason, advice.command),
    )
