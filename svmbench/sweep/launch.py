"""Starts a sweep's processes before the slow imports, so that all of them load side by side."""

import signal
import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager
from typing import TYPE_CHECKING

from svmbench.engine.pool import Pool
from svmbench.settings import Execution, Settings
from svmbench.tracking.tracker import Tracker

if TYPE_CHECKING:
    from svmbench.sweep.folder import Folder


@contextmanager
def _sigterm_interrupts() -> Iterator[None]:
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    before = signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, before)


def run_sweep(settings: Settings, execution: Execution, expected_data: str | None = None) -> "Folder":
    """`expected_data` is the hash that a reproduction's data must have."""
    with _sigterm_interrupts(), closing(Pool()) as pool, closing(Tracker(execution.tracking_uri)) as tracker:
        from svmbench.sweep.sweep import Sweep

        return Sweep(settings, execution, expected_data).run(pool, tracker)
