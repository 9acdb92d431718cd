"""Opening a tracking store. A local one is created atomically, and follows its folder when that moves."""

import sqlite3
from contextlib import closing
from pathlib import Path

from filelock import FileLock
from mlflow import MlflowClient
from mlflow.exceptions import MlflowException

from svmbench.errors import UserError
from svmbench.tracking.address import Address

ARTIFACTS = "mlartifacts"
HOME_TAG = "svmbench.artifact_root"
SWEEP_TAG = "sweep_id"
WINNER_TAG = "svmbench.has_report"
VIEW_KEY_TAG = "svmbench.latest_sweep"


def open_store(address: Address) -> MlflowClient:
    if (file := address.file) is not None:
        file.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(f"{file}.lock"):
            if not file.exists() or not file.stat().st_size:
                _create(file)
            _follow_move(file)
    return MlflowClient(address.uri, address.uri)


def _create(file: Path) -> None:
    """MLflow's migrations are many transactions, and a store that is killed among them never opens."""
    draft = file.with_name(f"{file.name}.draft")
    for leftover in (draft, Path(f"{draft}-journal")):
        leftover.unlink(missing_ok=True)
    MlflowClient(Address.of_file(draft).uri).get_experiment("0")
    draft.replace(file)


def _follow_move(file: Path) -> None:
    """MLflow stores absolute places for artifacts, and has no call that changes them."""
    root = artifact_root(file)
    places = {"experiments": "artifact_location", "runs": "artifact_uri", "logged_models": "artifact_location"}
    with closing(sqlite3.connect(file, timeout=60)) as database, database:
        query = "SELECT DISTINCT value FROM experiment_tags WHERE key = ? AND value != ?"
        for (old,) in database.execute(query, (HOME_TAG, root)).fetchall():
            if not (file.parent / ARTIFACTS).exists():  # the database came alone: its artifacts are where they were
                continue
            for table, column in places.items():
                database.execute(
                    f"UPDATE {table} SET {column} = :new || substr({column}, length(:old) + 1) "
                    f"WHERE substr({column}, 1, length(:old) + 1) = :old || '/' OR {column} = :old",
                    {"old": old, "new": root},
                )
            database.execute("UPDATE experiment_tags SET value = ? WHERE key = ? AND value = ?", (root, HOME_TAG, old))


def artifact_root(file: Path) -> str:
    return (file.parent / ARTIFACTS).as_uri()


def experiment_id(client: MlflowClient, address: Address, name: str) -> str:
    if client.get_experiment_by_name(name) is None:
        root = artifact_root(address.file) if address.file else None
        tags = {"mlflow.experimentKind": "custom_model_development", **({HOME_TAG: root} if root else {})}
        try:
            client.create_experiment(name, root, tags)
        except MlflowException:
            if client.get_experiment_by_name(name) is None:  # or else another command has just made it
                raise
    experiment = client.get_experiment_by_name(name)
    if experiment.lifecycle_stage != "active":
        raise UserError(
            f"The MLflow experiment '{name}' was deleted, and its name is still taken. Restore it with "
            f"`mlflow experiments restore -x {experiment.experiment_id}`, or choose another tracking.experiment."
        )
    return str(experiment.experiment_id)
