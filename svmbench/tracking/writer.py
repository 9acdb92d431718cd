"""The functions of the one process that writes to MLflow."""

import json
import math
import time
from dataclasses import fields
from functools import cached_property
from importlib import metadata
from pathlib import Path
from typing import Any

import numpy as np
from mlflow import MlflowClient, pyfunc
from mlflow.entities import Dataset, DatasetInput, InputTag, LoggedModelOutput, Metric, Param
from mlflow.exceptions import MlflowException
from mlflow.models import Model, ModelSignature
from mlflow.types import ColSpec, Schema, TensorSpec
from mlflow.types.schema import AnyType

from svmbench.records import Manifest, Run, RunRecord
from svmbench.tracking.address import Address
from svmbench.tracking.store import SWEEP_TAG, WINNER_TAG, experiment_id, open_store
from svmbench.tracking.view import save_view

PARAMETERS = ("sweep_id", "dataset", "gamma_value", *(field.name for field in fields(Run)))
LONGEST_TAG = 5000
INDEX_TAG = "svmbench.index"
MODEL_NEEDS = "numpy scipy scikit-learn numba pandas pyarrow psutil skops mlflow"


class _Sweep:
    def __init__(self, address: Address, manifest: Manifest, source: str) -> None:
        self.manifest = manifest
        self.client: MlflowClient = open_store(address)
        self.experiment = experiment_id(self.client, address, manifest.experiment)
        rows = sum(manifest.train_class_sizes) + sum(manifest.test_class_sizes)
        profile = json.dumps({"num_rows": rows, "num_features": manifest.n_features})
        origin = json.dumps({"uri": f"{source}:{manifest.dataset}"})
        dataset = Dataset(manifest.dataset, manifest.data_hash[:16], "local", origin, profile=profile)
        self.inputs = [DatasetInput(dataset, [InputTag("mlflow.data.context", "training")])]

    @cached_property
    def stored(self) -> dict[int, Any]:
        """What MLflow knows of each run so far, by its place in the plan."""
        found: dict[int, Any] = {}
        token = None
        while True:
            query = f"tags.{SWEEP_TAG} = '{self.manifest.sweep_id}'"
            page = self.client.search_runs([self.experiment], query, page_token=token)
            found |= {int(run.data.tags[INDEX_TAG]): run.info for run in page}
            if not (token := page.token):
                return found


_sweep: _Sweep


def open_sweep(address: Address, manifest: Manifest, source: str) -> None:
    global _sweep
    _sweep = _Sweep(address, manifest, source)
    save_view(_sweep.client, _sweep.experiment, manifest)


def log_run(record: RunRecord, row: dict[str, Any]) -> str:
    """Each run is stored once: one that a kill left RUNNING is completed, not made again."""
    client, manifest, run = _sweep.client, _sweep.manifest, record.run
    values = {name: value for name, value in row.items() if value not in (None, "") and name != "index"}
    parameters = {name: values.pop(name) for name in PARAMETERS if name in values}
    parameters |= {"status": record.status, "scoring": manifest.scoring, "seed": manifest.seed}
    # Parameters are text, and sort as text. Plots need these as numbers.
    for name, value in (("log10_C", run.C), ("log10_gamma", record.gamma_value)):
        if value and math.isfinite(value):
            parameters[name] = values[name] = round(math.log10(value), 6)
    duration = round(1000 * (record.fit_seconds or 0))  # or the UI would show how long the upload took
    if run.index not in _sweep.stored:
        tags = {name: value[:LONGEST_TAG] for name, value in values.items() if isinstance(value, str)}
        tags |= {SWEEP_TAG: manifest.sweep_id, INDEX_TAG: str(run.index), "mlflow.source.name": "svmbench"}
        _sweep.stored[run.index] = client.create_run(
            _sweep.experiment, int(time.time() * 1000) - duration, tags, run.name
        ).info
    info = _sweep.stored[run.index]
    if info.status != "RUNNING":
        return str(info.run_id)

    metrics = [Metric(k, float(v), info.start_time, 0) for k, v in values.items() if not isinstance(v, str)]
    client.log_batch(info.run_id, metrics, [Param(name, str(value)) for name, value in parameters.items()])
    try:
        client.log_inputs(info.run_id, _sweep.inputs)
    except MlflowException:  # MLflow looks for the data set and then adds it, and another command came between
        client.log_inputs(info.run_id, _sweep.inputs)
    status = "FINISHED" if record.status in ("ok", "not_converged") else "FAILED"
    client.set_terminated(info.run_id, status, info.start_time + duration)
    return str(info.run_id)


def describe_model(folder: Path, signature: tuple[list[str], int, bool]) -> None:
    """Make the model's files an MLflow model."""
    names, width, integer_labels = signature
    # Any type, because MLflow refuses a column of int64 for one of doubles. The loader checks the values.
    inputs = [ColSpec(AnyType(), name) for name in names] or [TensorSpec(np.dtype("float64"), (-1, width))]
    outputs = [ColSpec("long" if integer_labels else "string", "prediction")]
    model = Model(signature=ModelSignature(Schema(inputs), Schema(outputs)))
    pyfunc.add_to_model(model, loader_module="svmbench.model.pyfunc", data="data")
    model.save(folder / "MLmodel")
    # svmbench is not listed: it is on no index, where its name could be a stranger's.
    (folder / "requirements.txt").write_text("".join(f"{n}=={metadata.version(n)}\n" for n in MODEL_NEEDS.split()))


def attach_folder(folder: Path, run_index: int) -> None:
    """The whole output folder goes to the winner, so the store alone can rebuild the report."""
    client, run_id = _sweep.client, _sweep.stored[run_index].run_id
    client.log_artifacts(run_id, str(folder))
    if (folder / "model").exists() and not client.get_run(run_id).outputs.model_outputs:
        model = client.create_logged_model(_sweep.experiment, "model", source_run_id=run_id)
        client.log_model_artifacts(model.model_id, str(folder / "model"))
        client.finalize_logged_model(model.model_id, "READY")
        client.log_outputs(run_id, [LoggedModelOutput(model.model_id, 0)])
    client.set_tag(run_id, WINNER_TAG, "true")
