"""Data sets from OpenML, through scikit-learn's client and its cache."""

import socket
import warnings
from http.client import HTTPException

import pandas as pd
from scipy.sparse import csr_matrix, hstack, issparse
from sklearn.datasets import fetch_openml

from svmbench.data.libsvm import LABEL, IndexedRows
from svmbench.data.table import Table
from svmbench.data.typed import table_from_frame
from svmbench.errors import UserError
from svmbench.settings import DatasetSpec

PATIENCE_SECONDS = 10


def read_openml(spec: DatasetSpec) -> tuple[str, Table | IndexedRows, str | None]:
    """The data set's name, its rows, and its target."""
    if (spec.name is None) == (spec.id is None):
        raise UserError("dataset=openml needs either dataset.name=NAME or dataset.id=NUMBER, and not both.")
    wanted = spec.name or spec.id
    previous_timeout = socket.getdefaulttimeout()
    socket.setdefaulttimeout(PATIENCE_SECONDS)  # the client has no timeout of its own
    try:
        with warnings.catch_warnings():
            # The client warns before each retry. Raised, the warning ends the wait at the first failure.
            warnings.filterwarnings("error", "A network error occurred")
            warnings.filterwarnings("ignore", "Multiple active versions")  # the summary gives the version
            warnings.filterwarnings("ignore", "Invalid cache")  # its account of any failure
            # With pandas 3.1, the quicker parser fails on categories that are numbers.
            bunch = fetch_openml(spec.name, data_id=spec.id, parser="liac-arff")
    except (UserWarning, OSError, HTTPException) as error:
        raise UserError(
            f"OpenML cannot be reached, and data set {wanted} is not in the cache. Connect and try again, or "
            "download it elsewhere and use dataset=file dataset.path=FILE."
        ) from error
    except ValueError as error:
        raise UserError(f"OpenML data set {wanted}: {error} Check dataset.name or dataset.id.") from error
    finally:
        socket.setdefaulttimeout(previous_timeout)
    name = bunch.details["name"]
    form = f"OpenML data set {bunch.details['id']}, version {bunch.details['version']}"
    if not issparse(bunch.data):
        default = bunch.target_names[0] if len(bunch.target_names) == 1 else None
        return name, table_from_frame(name, form, bunch.frame), spec.target or default
    if bunch.target is None or bunch.target.ndim != 1:
        raise UserError(f"OpenML data set {wanted} is sparse and has no single target. Choose another.")
    from_one = hstack([csr_matrix((len(bunch.target), 1)), bunch.data], format="csr")
    return (name, IndexedRows(from_one, table_from_frame(name, form, pd.DataFrame({LABEL: bunch.target}))), None)
