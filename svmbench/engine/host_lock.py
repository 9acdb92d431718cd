"""Keeps other svmbench work on this host, in any process or thread, away from a timed fit."""

import fcntl
import os
import sys
import tempfile
import threading
from collections.abc import Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

PATIENCE_SECONDS = 15
WAITING = "Waiting for another svmbench command on this host, so that neither disturbs the other's timed fits."


@contextmanager
def _flocked(name: str, mode: int) -> Iterator[None]:
    path = Path(tempfile.gettempdir()) / f"svmbench-{name}.lock"
    # Every user shares the file, and Linux refuses O_CREAT on another user's file in /tmp.
    with suppress(FileExistsError):
        created = os.open(path, os.O_CREAT | os.O_EXCL)
        os.fchmod(created, 0o666)
        os.close(created)
    with path.open("r+b") as file:
        try:
            fcntl.flock(file, mode | fcntl.LOCK_NB)
        except BlockingIOError:
            _wait(file, mode)
        yield


def _wait(file: BinaryIO, mode: int) -> None:
    notice = threading.Timer(PATIENCE_SECONDS, print, [WAITING], {"file": sys.stderr})
    if threading.current_thread() is threading.main_thread():  # the tracker's thread waits for our own fits
        notice.start()
    try:
        fcntl.flock(file, mode)
    finally:
        notice.cancel()


@contextmanager
def _hold(mode: int) -> Iterator[None]:
    with ExitStack() as held:
        # Whoever waits holds the turnstile, so a stream of shared work cannot starve a timed fit.
        with _flocked("turnstile", fcntl.LOCK_EX):
            held.enter_context(_flocked("host", mode))
        yield


def working() -> AbstractContextManager[None]:
    """For untimed work, which may overlap other untimed work. Never wait for another holder inside it."""
    return _hold(fcntl.LOCK_SH)


def alone() -> AbstractContextManager[None]:
    return _hold(fcntl.LOCK_EX)
