"""The loader that `mlflow.pyfunc.load_model` calls. Saved models name this module, so it must stay."""

from pathlib import Path
from typing import Any

import numpy as np

from svmbench.data.new_rows import rows_from_frame
from svmbench.model.saved import Model


class _Predictor:
    def __init__(self, model: Model) -> None:
        self._model = model

    def predict(self, rows: Any, params: dict[str, Any] | None = None) -> np.ndarray:
        predicted = self._model.predict(rows_from_frame(rows, self._model.schema))
        return predicted.astype(np.int64) if self._model.schema.has_integer_labels else predicted


def _load_pyfunc(path: str) -> _Predictor:
    # MLflow imports whatever a model names, so whoever loads one through it trusts it already.
    return _Predictor(Model.load(Path(path), is_trusted=lambda _: True))
