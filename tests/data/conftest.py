import pandas as pd
import pytest
from tables import BASE

from svmbench.data.load import load_dataset
from svmbench.settings import DatasetSpec


@pytest.fixture
def save(tmp_path):
    def write(columns, name="table.csv"):
        pd.DataFrame(columns).to_csv(tmp_path / name, index=False)
        return str(tmp_path / name)

    return write


@pytest.fixture
def load(save):
    return lambda columns, **keys: load_dataset(DatasetSpec("file", save(BASE | columns), **{"target": "y"} | keys))
