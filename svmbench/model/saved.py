"""From raw rows to the user's own labels, and that model's files."""

import json
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import numpy as np

from svmbench.data.dataset import Schema
from svmbench.data.prepare import Preparer
from svmbench.model.classifiers import Classifier, load_classifier
from svmbench.model.features import AddedFeatures
from svmbench.records import FORMAT_VERSION, require_known_format
from svmbench.solvers.kernels import Array, Matrix
from svmbench.solvers.threads import spans

ROWS_AT_A_TIME = 20_000  # added features can be a hundred times as wide as the input


@dataclass(frozen=True, eq=False)
class Model:
    preparer: Preparer
    features: AddedFeatures
    classifier: Classifier
    classes: Array  # those of the schema's that it was trained on

    @property
    def schema(self) -> Schema:
        return self.preparer.schema

    @property
    def labels(self) -> Array:
        return np.array(self.schema.classes, dtype=object)[self.classes]

    def _apply(self, answer: Callable[[Matrix], Array], prepared: Matrix) -> Array:
        pieces = spans(prepared.shape[0], ROWS_AT_A_TIME)
        return np.concatenate([answer(self.features.transform(prepared[rows])) for rows in pieces])

    def prepared_classes(self, prepared: Matrix) -> Array:
        return self.classes[self._apply(self.classifier.positions, prepared)]

    def prepared_scores(self, prepared: Matrix) -> Array:
        return self._apply(self.classifier.scores, prepared)

    def predict(self, X: Matrix) -> Array:
        return self.labels[self._apply(self.classifier.positions, self.preparer.transform(X))]

    def scores(self, X: Matrix) -> Array:
        """One number for two classes, positive for the second. Otherwise one for each class."""
        return self.prepared_scores(self.preparer.transform(X))

    def save(self, folder: Path) -> None:
        folder.mkdir(parents=True)
        parts: dict[str, Any] = {"preparer": self.preparer, "features": self.features}
        for name, part in parts.items():
            np.savez(folder / f"{name}.npz", **part.to_arrays())
        self.classifier.save(folder)
        head = {"format_version": FORMAT_VERSION, "schema": self.schema.to_json(), "classes": self.classes.tolist()}
        (folder / "model.json").write_text(json.dumps(head), encoding="utf-8")

    @classmethod
    def load(cls, folder: Path, is_trusted: Callable[[str], bool]) -> Self:
        """`is_trusted` decides on the types of a plug-in that was saved as itself."""
        head = json.loads((folder / "model.json").read_text(encoding="utf-8"))
        require_known_format(head["format_version"], folder)
        classes = np.array(head["classes"])
        with np.load(folder / "preparer.npz") as arrays:
            preparer = Preparer.from_arrays(Schema.from_json(head["schema"]), arrays)
        with np.load(folder / "features.npz") as arrays:
            features = AddedFeatures.from_arrays(arrays)
        return cls(preparer, features, load_classifier(folder, classes, is_trusted), classes)
