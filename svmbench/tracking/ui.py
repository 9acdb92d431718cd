"""`svmbench ui`: a light MLflow server on loopback, and the link to the last sweep."""

import os
import signal
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import suppress

from svmbench.errors import UserError
from svmbench.tracking.address import Address, mlflow_environment
from svmbench.tracking.lookup import ask_store

HOST = "127.0.0.1"


def serve(address: Address, port: int) -> None:
    """Until Ctrl-C or SIGTERM. A store that is a server has its own UI, so then only the link is printed."""
    if address.file and not address.file.exists():
        raise UserError(f"There is no store at {address}. Run a sweep here first, or give tracking.uri.")
    path = ask_store("latest_sweep_path", address)
    if address.uri.startswith("http"):
        print(f"{str(address).rstrip('/')}{path}")
        return
    port = _free_port(port)
    environment = {
        **os.environ,
        **mlflow_environment(),
        "MLFLOW_ENABLE_AI_GATEWAY": "false",
        "MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false",
        "MLFLOW_BACKEND_STORE_URI": address.uri,  # not an argument, which every user could read
    }
    command = [sys.executable, "-m", "mlflow", "server", "--host", HOST, "--port", str(port), "--workers", "1"]
    with tempfile.TemporaryFile("w+") as log:
        server = subprocess.Popen(command, env=environment, stdout=log, stderr=log, process_group=0)
        try:
            with suppress(KeyboardInterrupt):
                while server.poll() is None and not _listening(port):
                    time.sleep(0.1)
                if server.poll() is None:
                    print(f"http://{HOST}:{port}{path}\nPress Ctrl-C to stop.", flush=True)
                    server.wait()
                log.seek(0)
                raise UserError(f"MLflow's server stopped:\n{log.read()[-2000:]}")
        finally:
            with suppress(ProcessLookupError):
                os.killpg(server.pid, signal.SIGKILL)
            server.wait()


def _free_port(wanted: int) -> int:
    with socket.socket() as probe:
        try:
            probe.bind((HOST, wanted))
        except OSError:
            print(f"Port {wanted} is busy, so another is used.", file=sys.stderr)
            probe.bind((HOST, 0))
        return int(probe.getsockname()[1])


def _listening(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex((HOST, port)) == 0
