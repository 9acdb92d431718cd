"""Confusion counts, and the scores that follow from them. The counts are sparse, for many classes."""

from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from svmbench.records import Confusion


class LabelScores(NamedTuple):
    accuracy: float
    balanced_accuracy: float
    f1_macro: float


def confusion_of(truth: np.ndarray, predicted: np.ndarray) -> Confusion:
    predicted = np.asarray(predicted, dtype=np.int64)
    stride = int(predicted.max()) + 1
    cells, counts = np.unique(truth.astype(np.int64) * stride + predicted, return_counts=True)
    return np.column_stack([cells // stride, cells % stride, counts]).tolist()


def summed(parts: Iterable[Confusion]) -> Confusion:
    total: Counter[tuple[int, int]] = Counter()
    for part in parts:
        total.update({(truth, predicted): count for truth, predicted, count in part})
    return [[*cell, count] for cell, count in sorted(total.items())]


def label_scores(confusion: Confusion) -> LabelScores:
    """As scikit-learn's metrics of the same names."""
    truth, predicted, counts = np.array(confusion).T
    size = max(truth.max(), predicted.max()) + 1
    right = np.bincount(truth, counts * (truth == predicted), size)
    actual, claimed = np.bincount(truth, counts, size), np.bincount(predicted, counts, size)
    present, seen = actual > 0, actual + claimed > 0
    return LabelScores(
        accuracy=float(right.sum() / counts.sum()),
        balanced_accuracy=float(np.mean(right[present] / actual[present])),
        f1_macro=float(np.mean(2 * right[seen] / (actual + claimed)[seen])),
    )
