"""C × gamma heat maps: a row for each kernel, a column for each measure."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import matplotlib
import numpy as np
from matplotlib.colors import to_rgb
from matplotlib.patches import Rectangle

from svmbench.records import RunRecord
from svmbench.report import wording
from svmbench.report.blocks import Image
from svmbench.report.grid import Slice
from svmbench.report.sheet import BLANK, INK, MUTED, WIDTH, Sheet, ink_on

LEFT, GAP, TOP, ABOVE, BELOW = 84, 24, 54, 28, 34
NUMBER_WIDTH, NUMBER_HEIGHT = 30, 18  # the smallest cell that has room for its number
MOST_NUMBERS = 600  # more are not read, and text is the slow part of drawing


@dataclass(frozen=True)
class Measure:
    title: str
    field: str
    colour_map: str
    label: Callable[[float], str]
    scaled: Callable[[float], float] = float

    def of(self, record: RunRecord | None) -> float | None:
        value = getattr(record, self.field) if record and record.status == "ok" else None
        return value if value is not None and math.isfinite(value) else None

    def values(self, slices: Sequence[Slice]) -> list[float]:
        return [v for grid in slices for r in grid.cells.values() if (v := self.of(r)) is not None]


def _measures(slices: Sequence[Slice], scoring: str) -> list[Measure]:
    slowest = max((r.fit_seconds or 0 for grid in slices for r in grid.cells.values()), default=0)
    unit, factor = ("ms", 1000) if slowest < 10 else ("s", 1)

    def time(seconds: float) -> str:
        return f"{seconds * factor:.0f}" if seconds * factor >= 10 else f"{seconds * factor:.2g}"

    def score(value: float) -> str:
        return f"{value:.3f}" if abs(value) < 1 else f"{value:.4g}"

    cv = Measure(f"Cross-validated {scoring}", "cv_score", "viridis", score)
    of_fit = [
        Measure("Support vectors", "n_support", "Blues", "{:.0f}".format),
        Measure(f"Fit time ({unit}, log colours)", "fit_seconds", "Oranges", time, lambda s: math.log(s + 1e-9)),
    ]
    # With refit=best, each map of the fits would be a single cell.
    return [cv, *(measure for measure in of_fit if len(measure.values(slices)) > len(slices))]


def _map_height(grid: Slice) -> float:
    return min(28 * len(grid.axes["gamma"]), 240)


def _draw_map(
    sheet: Sheet, grid: Slice, measure: Measure, limits: tuple[float, float], box: Sequence[float], numbers: bool
) -> None:
    x, y, width, height = box
    cs, gammas = list(grid.axes["C"]), list(grid.axes["gamma"])[::-1]
    cell_width, cell_height = width / len(cs), height / len(gammas)
    values = np.array([[measure.of(grid.cells.get((c, g))) for c in cs] for g in gammas], dtype=float)
    low, high = map(measure.scaled, limits)
    shares = (np.vectorize(measure.scaled)(np.nan_to_num(values)) - low) / (high - low or 1)
    colours = matplotlib.colormaps[measure.colour_map](shares)[..., :3]
    colours[np.isnan(values)] = to_rgb(BLANK)
    sheet.cells(x, y, width, height, colours)

    if numbers and cell_width >= NUMBER_WIDTH and cell_height >= NUMBER_HEIGHT:
        for (row, column), value in np.ndenumerate(values):
            label = "–" if np.isnan(value) else measure.label(value)
            size = min(11, math.floor((cell_width - 4) / (0.6 * len(label))))
            centre = x + (column + 0.5) * cell_width, y + (row + 0.5) * cell_height + 1
            sheet.text(*centre, label, size=size, color=ink_on(colours[row, column]))

    labels = [wording.parameter(c, 3) for c in cs]
    step = math.ceil((6.6 * max(map(len, labels)) + 4) / cell_width)
    for column in range(0, len(cs), step):
        sheet.text(x + (column + 0.5) * cell_width, y + height + 12, labels[column], size=11, color=MUTED)

    best = grid.best.run
    corner = x + cs.index(best.C) * cell_width, y + gammas.index(best.gamma) * cell_height
    for edge, thickness in (("white", 4), (INK, 2)):
        sheet.surface.add_artist(Rectangle(corner, cell_width, cell_height, fill=False, ec=edge, lw=thickness))


def _label_row(sheet: Sheet, grid: Slice, y: float) -> None:
    height, fixed = _map_height(grid), grid.fixed
    sheet.text(LEFT, y - 13, f"{fixed.setting} · {fixed.solver}".strip(" ·"), ha="left", weight="bold")
    if grid.best.run.C is not None:
        sheet.text(LEFT - 8, y + height + 12, "C", ha="right")
    if grid.best.run.gamma is not None:
        gammas = list(grid.axes["gamma"])[::-1]
        sheet.text(10, y + height / 2, "gamma", rotation=90)
        for row in range(0, len(gammas), math.ceil(16 * len(gammas) / height)):
            label, middle = wording.parameter(gammas[row], 3), y + (row + 0.5) * height / len(gammas) + 1
            sheet.text(LEFT - 8, middle, label, ha="right", size=11, color=MUTED)


def heat_maps(slices: Sequence[Slice], scoring: str) -> Image:
    measures = _measures(slices, scoring)
    most_cs = max(len(grid.axes["C"]) for grid in slices)
    width = min((WIDTH - LEFT) / len(measures) - GAP, max(300, 70 * most_cs))
    height = TOP + sum(ABOVE + _map_height(grid) + BELOW for grid in slices)
    sheet = Sheet(height, LEFT + len(measures) * (width + GAP))
    numbers = len(measures) * sum(len(grid.cells) for grid in slices) <= MOST_NUMBERS
    for column, measure in enumerate(measures):
        x, y = LEFT + column * (width + GAP), float(TOP + ABOVE)
        values = measure.values(slices) or [0]
        limits = min(values), max(values)
        sheet.text(x + width / 2, 14, measure.title, size=13, weight="bold")
        sheet.colour_bar(x + width / 2 - 70, 31, 140, measure.colour_map, *map(measure.label, limits))
        for grid in slices:
            if column == 0:
                _label_row(sheet, grid, y)
            _draw_map(sheet, grid, measure, limits, (x, y, width, _map_height(grid)), numbers)
            y += ABOVE + _map_height(grid) + BELOW
    return sheet.image()
