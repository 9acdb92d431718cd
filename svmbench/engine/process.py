"""A child process that runs functions, and that can always be stopped.

It is started afresh rather than by `multiprocessing`, which refuses to run inside a Dask worker and would
import the caller's main module again.
"""

import fcntl
import gc
import os
import signal
import subprocess
import sys
from collections.abc import Callable
from contextlib import suppress
from importlib import import_module
from multiprocessing.connection import Connection, Pipe
from typing import Any

from svmbench.errors import UserError


class ChildFailed(Exception):
    """A call did not return. `status` is the run status that this means."""

    def __init__(self, message: str, status: str = "failed") -> None:
        super().__init__(message, status)
        self.message, self.status = message, status

    def __str__(self) -> str:
        return self.message


class Child:
    """`preload` is a module to import while the parent does other things."""

    def __init__(self, preload: str, environment: dict[str, str] | None = None) -> None:
        self.connection, theirs = Pipe()
        with theirs:
            self._process = subprocess.Popen(
                [sys.executable, "-P", "-m", __name__, str(theirs.fileno()), preload],
                stdin=subprocess.PIPE,
                pass_fds=[theirs.fileno()],
                env={
                    **os.environ,
                    **(environment or {}),
                    "PYTHONPATH": os.pathsep.join(map(os.path.abspath, sys.path)),
                },
                start_new_session=True,
            )

    @property
    def alive(self) -> bool:
        return self._process.poll() is None

    def send(self, function: Callable[..., Any] | str, *arguments: Any, seconds: float = 0) -> None:
        """Start a call. A name in the preloaded module spares the parent that import."""
        with suppress(OSError):  # `receive` reports the death
            self.connection.send((function, arguments, seconds))

    def receive(self) -> Any:
        try:
            returned, value = self.connection.recv()
        except (EOFError, OSError):
            with suppress(subprocess.TimeoutExpired):
                self._process.wait(5)
            self.kill()
            raise _death(self._process.returncode) from None
        if not returned:
            raise value
        return value

    def call(self, function: Callable[..., Any] | str, *arguments: Any, seconds: float = 0) -> Any:
        self.send(function, *arguments, seconds=seconds)
        return self.receive()

    def kill(self) -> None:
        if self._process.stdin and not self._process.stdin.closed:
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(self._process.pid, signal.SIGKILL)
            self._process.stdin.close()
        self._process.wait()


def _death(code: int) -> ChildFailed:
    if code == -signal.SIGALRM:
        return ChildFailed("It ran out of time.", "timeout")
    if code == -signal.SIGKILL:
        return ChildFailed("Its process was killed (SIGKILL), most likely because memory ran out.")
    cause = signal.Signals(-code).name if code < 0 else f"exit code {code}"
    return ChildFailed(f"Its process crashed ({cause}).")


def _serve(connection: Connection, preload: str) -> None:
    # Only signals that the kernel acts on can stop a process that is stuck in C code. SIGALRM is the
    # timeout, and SIGIO comes when the parent's end of stdin closes, even if the parent was killed.
    for number in (signal.SIGALRM, signal.SIGIO):
        signal.signal(number, signal.SIG_DFL)
    for number in (signal.SIGINT, signal.SIGTERM):  # the parent decides what to do about these
        signal.signal(number, signal.SIG_IGN)
    fcntl.fcntl(0, fcntl.F_SETOWN, -os.getpid())
    fcntl.fcntl(0, fcntl.F_SETFL, os.O_ASYNC)
    gc.disable()  # imports make no garbage, and looking for it takes a fifth of their time
    module = import_module(preload)
    gc.freeze()
    gc.enable()
    while True:
        function, arguments, seconds = connection.recv()
        signal.setitimer(signal.ITIMER_REAL, seconds)
        try:
            answer = True, (getattr(module, function) if isinstance(function, str) else function)(*arguments)
        except (UserError, ChildFailed) as error:
            answer = False, error
        except MemoryError as error:
            answer = False, ChildFailed(f"Memory ran out. {error}".strip())
        except Exception as error:
            answer = False, ChildFailed(f"{type(error).__name__}: {error}")
        signal.setitimer(signal.ITIMER_REAL, 0)
        sys.stdout.flush()
        connection.send(answer)
        del answer, arguments


if __name__ == "__main__":
    # Under its real name, so that the parent can unpickle its exceptions.
    with suppress(EOFError, BrokenPipeError, ConnectionResetError):
        import_module("svmbench.engine.process")._serve(Connection(int(sys.argv[1])), sys.argv[2])
