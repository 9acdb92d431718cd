"""The same runner on each worker of a Dask cluster."""

import threading
import uuid
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any

from distributed import Client, KilledWorker, WorkerPlugin, as_completed, get_worker

from svmbench.engine.pool import Pool
from svmbench.engine.runner import Runner
from svmbench.engine.workload import Batch, Workload
from svmbench.errors import UserError
from svmbench.records import RunRecord

CONNECT_SECONDS = 5
WORKER_WAIT_SECONDS = 60


class _Resident(WorkerPlugin):
    """Dask sends a plugin once to each worker, and to any that joins later."""

    def __init__(self, workload: Workload) -> None:
        self._workload = workload

    def setup(self, worker: Any) -> None:
        n_jobs = self._workload.n_jobs if self._workload.n_jobs > 0 else worker.state.nthreads
        self._pool, self._turn = Pool(), threading.Lock()
        self._runner = Runner(replace(self._workload, n_jobs=n_jobs), self._pool)

    def teardown(self, worker: Any) -> None:
        self._pool.close()

    def run(self, batch: Batch) -> list[RunRecord]:
        with self._turn:  # a batch uses all of the worker's cores
            return list(self._runner.run([batch]))


def _run_batch(plugin: str, batch: Batch) -> list[RunRecord]:
    return list(get_worker().plugins[plugin].run(batch))


class ClusterRunner:
    def __init__(self, address: str, workload: Workload) -> None:
        try:
            self._client = Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
        except (OSError, ValueError) as error:
            raise UserError(
                f"No Dask scheduler answers at cluster={address}. Start one with `dask scheduler`."
            ) from error
        try:
            self._client.wait_for_workers(1, timeout=WORKER_WAIT_SECONDS)
        except TimeoutError as error:
            self._client.close()
            raise UserError(f"The scheduler has no workers. Start one with `dask worker {address}`.") from error
        self.width = max(self._client.nthreads().values())
        self._plugin = f"svmbench-{uuid.uuid4().hex}"
        self._client.register_plugin(_Resident(workload), name=self._plugin)

    def run(self, batches: Iterable[Batch]) -> Iterator[RunRecord]:
        futures = {self._client.submit(_run_batch, self._plugin, batch, pure=False): batch for batch in batches}
        for future in as_completed(futures, loop=self._client.loop):
            batch = futures.pop(future)
            try:
                yield from future.result()
            except KilledWorker:
                runs = [*(run for chain in batch.chains for run in chain), *(r.run for r in batch.scored)]
                yield from (RunRecord(run, "failed", "Each Dask worker that took this run died.") for run in runs)

    def close(self) -> None:
        if self._client.status == "running":
            self._client.unregister_worker_plugin(self._plugin)
        self._client.close()
