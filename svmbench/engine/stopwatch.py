"""Timing a cold fit, with compilation and imports off the clock."""

import signal
import statistics
import sys
import threading
import time
from collections.abc import Callable
from typing import Any, NamedTuple

from numba.core import event

REPEATS = ((0.001, 5), (0.006, 3))  # a call under so many seconds is made so many times


class CompilerWatch(event.Listener):
    """Counts Numba's compilations and cache loads, and holds the run's timeout while one goes on."""

    def __init__(self) -> None:
        self.count = 0
        self.seconds = 0.0
        self._depth, self._lock = 0, threading.Lock()
        event.register("numba:compiler_lock", self)

    def on_start(self, _: Any) -> None:
        with self._lock:
            self.count += 1
            self._depth += 1
            if self._depth == 1:
                self._began, self._left = time.perf_counter(), signal.setitimer(signal.ITIMER_REAL, 0)[0]

    def on_end(self, _: Any) -> None:
        with self._lock:
            self._depth -= 1
            if not self._depth:
                self.seconds += time.perf_counter() - self._began
                signal.setitimer(signal.ITIMER_REAL, self._left)

    def clock(self) -> float:
        """Seconds that do not advance during compilation."""
        with self._lock:
            return (self._began if self._depth else time.perf_counter()) - self.seconds


class Timing(NamedTuple):
    result: Any
    seconds: list[float]
    cpu_seconds: float

    @property
    def median(self) -> float:
        return statistics.median(self.seconds)


def timed(prepare: Callable[[], Callable[[], Any]], watch: CompilerWatch) -> Timing:
    """Time the call that `prepare` returns. One that compiled or imported something is made again."""
    wall: list[float] = []
    cpu: list[float] = []
    retries = 2
    while True:
        call = prepare()
        loaded, time_left = (watch.count, len(sys.modules)), signal.getitimer(signal.ITIMER_REAL)[0]
        cpu_began, began = time.process_time(), time.perf_counter()
        result = call()
        seconds, cpu_seconds = time.perf_counter() - began, time.process_time() - cpu_began
        if retries and loaded != (watch.count, len(sys.modules)):
            retries -= 1
        else:
            wall.append(seconds)
            cpu.append(cpu_seconds)
            if len(wall) >= next((count for under, count in REPEATS if wall[0] < under), 1):
                return Timing(result, wall, statistics.median(cpu))
        del result  # or two large models would be alive at once
        signal.setitimer(signal.ITIMER_REAL, time_left)  # a run is charged for one fit
