"""From a DatasetSpec to a Dataset."""

import hashlib

from svmbench.data.dataset import Dataset
from svmbench.data.packaged import load_packaged
from svmbench.settings import DatasetSpec


def load_dataset(spec: DatasetSpec) -> Dataset:
    X, y, schema = load_packaged(spec.source)
    fingerprint = hashlib.sha256(X.tobytes() + y.tobytes()).hexdigest()
    return Dataset(spec.source, X, y, None, 0, schema, (f"{len(y)} rows",), fingerprint)
