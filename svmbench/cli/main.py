"""The entry point: picks the command, and turns a user's mistake into one message."""

import atexit
import gc
import os
import signal
import sys
from collections.abc import Sequence
from importlib.resources import files

from svmbench.errors import NoRunSucceeded, UserError


def main(arguments: Sequence[str] | None = None) -> int:
    words = list(sys.argv[1:] if arguments is None else arguments)
    if {"-h", "--help"} & set(words) or words[:1] == ["help"]:
        print((files("svmbench.cli") / "help.txt").read_text(encoding="utf-8"), end="")
        return 0
    # Both, because a shell starts a background job with SIGINT ignored.
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, signal.default_int_handler)
    # Most of a short command is imports. They make no garbage, and looking for it is slow, at exit too.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
    try:
        from svmbench.cli.commands import dispatch

        return dispatch(words)
    except UserError as error:
        print(f"svmbench: {error}", file=sys.stderr)
        return 2
    except NoRunSucceeded:
        return 1
    except KeyboardInterrupt:
        sys.stdout.flush()
        os._exit(130)  # all is saved, and a usual exit would wait for a thread that waits for the host's lock
    except BrokenPipeError:  # as under `| head`; Python would complain again when it flushes stdout
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
