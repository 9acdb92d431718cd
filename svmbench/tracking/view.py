"""The link that opens a sweep's run table. Its saved view is in a format internal to MLflow's UI."""

import json

from mlflow import MlflowClient

from svmbench.records import Manifest
from svmbench.tracking.store import SWEEP_TAG

PARAMETERS = ("solver", "kernel", "C", "gamma")
METRICS = ("cv_score", "test_accuracy", "n_support", "fit_seconds")


def save_view(client: MlflowClient, experiment: str, manifest: Manifest) -> None:
    metrics = [
        name if name != "test_accuracy" or any(manifest.test_class_sizes) else "train_accuracy" for name in METRICS
    ]
    state = {
        "searchFilter": f"tags.{SWEEP_TAG} = '{manifest.sweep_id}'",
        "orderByKey": "metrics.`cv_score`",
        "orderByAsc": False,
        "selectedColumns": [*(f"metrics.`{name}`" for name in metrics), *(f"params.`{name}`" for name in PARAMETERS)],
    }
    client.set_experiment_tag(experiment, f"mlflow.sharedViewState.{manifest.sweep_id}", json.dumps(state))


def view_path(experiment: str, sweep_id: str) -> str:
    return f"/#/experiments/{experiment}/runs?workflowType=machine_learning&viewStateShareKey={sweep_id}"
