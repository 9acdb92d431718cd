"""The sweep's side of tracking. MLflow's work is Python time, so it gets a process of its own."""

from concurrent.futures import Future, ThreadPoolExecutor, wait
from pathlib import Path
from typing import Any

from svmbench.engine import host_lock
from svmbench.engine.process import Child, ChildFailed
from svmbench.errors import UserError
from svmbench.records import Manifest, RunRecord
from svmbench.tracking.address import Address, mlflow_environment, without_credentials

WRITER_MODULE = "svmbench.tracking.writer"
CONNECT_SECONDS = 6
LAST_UPLOAD_SECONDS = 2


class Tracker:
    """Calls are queued and made in order. After a failure they are skipped, and the sweep goes on."""

    def __init__(self, uri: str | None) -> None:
        self._address = Address.of(uri)
        self._writer = Child(WRITER_MODULE, mlflow_environment())
        self._queue = ThreadPoolExecutor(1)
        self._calls: list[Future[None]] = []
        self._run_ids: dict[int, str] = {}
        self.failure: str | None = None

    def open(self, manifest: Manifest, source: str) -> None:
        """A store that exists already must answer now. A new local one is built while the sweep starts."""
        file = self._address.file
        if file is not None and not file.exists():
            self._submit("open_sweep", self._address, manifest, source)
            return
        try:
            self._writer.call("open_sweep", self._address, manifest, source, seconds=0 if file else CONNECT_SECONDS)
        except ChildFailed as error:
            cause = "It did not answer in time." if error.status == "timeout" else without_credentials(error.message)
            raise UserError(
                f"The tracking store at {self._address} cannot be reached. "
                f"Check tracking.uri and MLFLOW_TRACKING_URI. {cause}"
            ) from None

    def _call(self, function: str, *arguments: Any) -> Any:
        return None if self.failure else self._attempt(function, *arguments)

    def _attempt(self, function: str, *arguments: Any) -> Any:
        try:
            with host_lock.working():
                return self._writer.call(function, *arguments)
        except (ChildFailed, UserError) as error:
            self.failure = without_credentials(str(error))
            return None

    def _submit(self, function: str, *arguments: Any) -> None:
        self._calls.append(self._queue.submit(self._call, function, *arguments))

    def log(self, record: RunRecord, row: dict[str, Any]) -> None:
        def upload() -> None:
            if run_id := self._call("log_run", record, row):
                self._run_ids[record.run.index] = run_id

        self._calls.append(self._queue.submit(upload))

    def run_ids(self, patience: float | None = None) -> dict[int, str]:
        """MLflow's id for each run, once the queue is empty. Past `patience`, only the call under way ends."""
        wait(self._calls, patience)
        wait([call for call in self._calls if not call.cancel()], LAST_UPLOAD_SECONDS)
        return dict(self._run_ids)

    def describe_model(self, model: Path, signature: Any) -> None:
        """This needs MLflow but no store, so it is done even after a failure."""
        self._calls.append(self._queue.submit(self._attempt, "describe_model", model.resolve(), signature))

    def attach(self, folder: Path, run_index: int) -> None:
        self._submit("attach_folder", folder.resolve(), run_index)
        self._calls[-1].result()

    def close(self) -> None:
        self.failure = self.failure or "The sweep has ended."
        self._queue.shutdown(wait=False, cancel_futures=True)
        self._writer.kill()
