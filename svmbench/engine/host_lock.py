"""Keeps other svmbench work on this host, in any process or thread, away from a timed fit."""

import fcntl
import os
import tempfile
from collections.abc import Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, suppress
from pathlib import Path


@contextmanager
def _flocked(name: str, mode: int) -> Iterator[None]:
    path = Path(tempfile.gettempdir()) / f"svmbench-{name}.lock"
    # Every user shares the file, and Linux refuses O_CREAT on another user's file in /tmp.
    with suppress(FileExistsError):
        created = os.open(path, os.O_CREAT | os.O_EXCL)
        os.fchmod(created, 0o666)
        os.close(created)
    with path.open("r+b") as file:
        fcntl.flock(file, mode)
        yield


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
