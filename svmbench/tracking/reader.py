"""Finding sweeps in a store. These run in a child process, which keeps MLflow's settings out of ours."""

import re
from pathlib import Path
from typing import Any

from mlflow import MlflowClient

from svmbench.tracking.address import Address
from svmbench.tracking.store import SWEEP_TAG, WINNER_TAG, open_store
from svmbench.tracking.view import view_path


def _latest_run(client: MlflowClient, query: str) -> Any:
    experiments = [experiment.experiment_id for experiment in client.search_experiments(max_results=50_000)]
    return next(iter(client.search_runs(experiments, query, max_results=1, order_by=["start_time DESC"])), None)


def download_sweep(address: Address, sweep_id: str, destination: Path) -> bool:
    if not re.fullmatch(r"[\w-]+", sweep_id):  # it goes into a query
        return False
    client = open_store(address)
    run = _latest_run(client, f"tags.{SWEEP_TAG} = '{sweep_id}' AND tags.`{WINNER_TAG}` = 'true'")
    if run is None or not client.list_artifacts(run.info.run_id):
        return False
    client.download_artifacts(run.info.run_id, "", str(destination))
    return True


def latest_sweep_path(address: Address) -> str:
    run = _latest_run(open_store(address), f"tags.{SWEEP_TAG} LIKE '%'")
    return view_path(run.info.experiment_id, run.data.tags[SWEEP_TAG]) if run else "/"
