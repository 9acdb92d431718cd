"""The confusion matrix."""

import math

import matplotlib
import numpy as np

from svmbench.report.blocks import Image
from svmbench.report.lettering import Lettering
from svmbench.report.sheet import MUTED, Sheet, ink_on


def confusion_matrix(counts: np.ndarray, classes: Lettering) -> Image:
    """Rows are true classes, and each is coloured by shares of its own total."""
    n = len(counts)
    side = min(96 * n, max(400, 28 * n), 780)
    cell = side / n
    upright = classes.width > cell - 2
    left, top = classes.width + 44, 44
    below = classes.width + 14 if upright else 26
    sheet = Sheet(top + side + below + 28, left + side + 70)

    colours = matplotlib.colormaps["Blues"](counts / np.maximum(counts.sum(axis=1, keepdims=True), 1))[..., :3]
    sheet.cells(left, top, side, side, colours)
    sheet.text(left + side / 2, 12, "Share of the true class", size=11, color=MUTED)
    sheet.colour_bar(left + side / 2 - 50, 23, 100, "Blues", "0", "100%")
    size = min(13, math.floor((cell - 2) / (0.64 * len(str(counts.max())))))
    if size >= 7 and cell >= 16:
        # In a large matrix, the zeros would hide the few mistakes.
        for row, column in np.argwhere((counts > 0) | (n <= 6)):
            centre = left + (column + 0.5) * cell, top + (row + 0.5) * cell + 1
            sheet.text(*centre, str(counts[row, column]), size=size, color=ink_on(colours[row, column]))

    for i in range(0, n, math.ceil(15 / cell)):
        label, middle = classes.labels[i], (i + 0.5) * cell
        sheet.text(left - 8, top + middle + 1, label, ha="right", family=classes.fonts)
        sheet.text(left + middle, top + side + 8, label, va="top", rotation=90 * upright, family=classes.fonts)
    sheet.text(12, top + side / 2, "True", rotation=90, weight="bold")
    sheet.text(left + side / 2, top + side + below + 12, "Predicted", weight="bold")
    return sheet.image()
