"""Worker processes that each hold the sweep's data, and are replaced when they die."""

import time
from collections import deque
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from multiprocessing.connection import wait
from typing import Any

from svmbench.engine.process import Child, ChildFailed
from svmbench.errors import UserError

WORKER_MODULE = "svmbench.engine.worker"
START_SECONDS = 1.5  # about what a worker's imports cost


@dataclass(frozen=True, eq=False)
class Task:
    """A call of a method of the worker's `Bench`."""

    method: str
    arguments: tuple[Any, ...]


class Pool:
    """It starts with one worker, and grows only when tasks have waited longer than a start takes."""

    def __init__(self) -> None:
        self._unloaded = [Child(WORKER_MODULE)]
        self._idle: list[Child] = []
        self._busy: dict[Any, tuple[Child, Task | None]] = {}
        self._workload: Any = None
        self._most, self._closed = 1, False
        self._backlog_seconds = 0.0

    def load(self, workload: Any, most_workers: int) -> None:
        self._workload, self._most = workload, most_workers

    def run(self, waiting: deque[Task], seconds_for: Callable[[Task], float | None]) -> Iterator[tuple[Task, Any]]:
        """Each task with its result or its ChildFailed. The caller may add to `waiting` meanwhile.

        `seconds_for` gives a task's time limit as it starts, or None to drop it.
        """
        while waiting or self._busy:
            if self._closed:  # by another thread, as when a Dask client leaves
                raise ChildFailed("The sweep was stopped.")
            while waiting and self._idle:
                task = waiting.popleft()
                if (seconds := seconds_for(task)) is not None:
                    worker = self._idle.pop()
                    worker.send("perform", task.method, task.arguments, seconds=seconds)
                    self._busy[worker.connection] = worker, task
            wanted = min(self._most, 4 ** min(int(self._backlog_seconds / START_SECONDS), 8))
            starting = sum(task is None for _, task in self._busy.values())
            self._start(min(len(waiting) - starting, wanted - len(self._busy)))
            if not self._busy:
                return
            began = time.monotonic()
            ready = wait(list(self._busy), START_SECONDS)
            if waiting and not starting:
                self._backlog_seconds += time.monotonic() - began
            for connection in ready:
                worker, finished = self._busy[connection]
                try:
                    result = worker.receive()
                except ChildFailed as failure:
                    if finished is None:
                        raise UserError(f"A worker process could not load the data and solvers. {failure}") from None
                    result = failure
                del self._busy[connection]
                if worker.alive:
                    self._idle.append(worker)
                if finished is not None:
                    yield finished, result

    def _start(self, count: int) -> None:
        self._unloaded += [Child(WORKER_MODULE) for _ in range(count - len(self._unloaded))]
        for _ in range(count):
            worker = self._unloaded.pop()
            self._busy[worker.connection] = worker, None
            worker.send("load", self._workload, self._most)

    def call(self, task: Task, seconds: float) -> Any:
        """One task's result, or its ChildFailed."""
        ((_, result),) = self.run(deque([task]), lambda _: seconds)
        return result

    def close(self) -> None:
        self._closed = True
        for worker in [*self._unloaded, *self._idle, *(worker for worker, _ in self._busy.values())]:
            worker.kill()
