"""Where the tracking store is, and how to speak of it without its credentials."""

import os
import re
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import quote, unquote

from svmbench.errors import UserError

SQLITE = "sqlite:///"
_USER_INFO = re.compile(r"(?<=://)[^\s]*@")
_SECRET_ARGUMENT = re.compile(r"(?i)(?<=[?&])(password|pwd|token|secret)=[^&\s]*&?")


def without_credentials(text: str) -> str:
    return text if text.startswith(SQLITE) else _SECRET_ARGUMENT.sub("", _USER_INFO.sub("", text))


def mlflow_environment() -> dict[str, str]:
    """Defaults for a process that imports MLflow. What the user has set stands."""
    defaults = {
        "MLFLOW_DISABLE_TELEMETRY": "true",
        "MLFLOW_HTTP_REQUEST_MAX_RETRIES": "2",  # its own would wait four minutes for a dead server
        "MLFLOW_HTTP_REQUEST_BACKOFF_FACTOR": "0",
        "MLFLOW_HTTP_REQUEST_TIMEOUT": "15",
        "MLFLOW_LOGGING_LEVEL": "ERROR",
        "MLFLOW_ENABLE_ARTIFACTS_PROGRESS_BAR": "false",
        "MLFLOW_SUPPRESS_PRINTING_URL_TO_STDOUT": "true",
    }
    return {name: os.environ.get(name, value) for name, value in defaults.items()}


@dataclass(frozen=True)
class Address:
    uri: str = field(repr=False)

    @classmethod
    def of(cls, configured: str | None) -> "Address":
        inherited = os.environ.get("MLFLOW_TRACKING_URI")
        # The command line hands credentials over in the environment, where Hydra cannot save them.
        uri = inherited if inherited and configured in (None, without_credentials(inherited)) else configured
        if uri is None or (uri.endswith(".db") and "://" not in uri):
            return cls.of_file(Path(uri or "mlflow.db"))
        if uri.startswith(SQLITE):
            return cls.of_file(Path(unquote(uri.removeprefix(SQLITE))))
        if uri.startswith("file:") or not ("://" in uri or uri == "databricks"):
            raise UserError(
                f"tracking.uri={uri} is a file store, which MLflow has retired. "
                "Use sqlite:///PATH.db or a server's URL."
            )
        return cls(uri)

    @classmethod
    def of_file(cls, path: Path) -> "Address":
        return cls(SQLITE + quote(str(Path(os.path.expanduser(path)).resolve())))

    @property
    def file(self) -> Path | None:
        return Path(unquote(self.uri.removeprefix(SQLITE))) if self.uri.startswith(SQLITE) else None

    def __str__(self) -> str:
        return str(self.file or without_credentials(self.uri))
