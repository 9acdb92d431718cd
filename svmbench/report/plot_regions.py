"""Decision regions, a panel for each kernel."""

import math
from collections.abc import Mapping

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import to_rgb
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator
from scipy.ndimage import gaussian_filter

from svmbench.records import Plane, Region, RunRecord
from svmbench.report import wording
from svmbench.report.blocks import Image
from svmbench.report.grid import setting
from svmbench.report.lettering import Lettering, lettering
from svmbench.report.sheet import COLOURS, INK, LEGEND_LINE, MARKERS, MUTED, WIDTH, Sheet, colour, swatch
from svmbench.wording import plural

LEFT, ABOVE, BELOW, PANEL_WIDTH, PANEL_HEIGHT = 64, 46, 50, 490, 350
SHORT_NAME = 40  # pixels; a region with a wider name carries its number instead
LONGEST_LEGEND = len(COLOURS) * len(MARKERS)  # beyond this, symbols repeat


def _tint(label: int) -> np.ndarray:
    return 0.82 + 0.18 * np.array(to_rgb(colour(label)))


def _depths(predicted: np.ndarray, decision: np.ndarray | None) -> dict[int, np.ndarray]:
    """For each class, a field that is positive at exactly the grid points of its region.

    Its size places the border between grid points. Without a decision function, the class's lead in
    blurred votes straightens what would be a staircase.
    """
    labels = np.unique(predicted)
    inside = predicted == labels[:, None, None]
    sign = np.where(inside, 1.0, -1.0)
    if decision is not None:
        size = np.abs(decision)
    elif len(labels) == 1:
        size = sign
    else:
        votes = gaussian_filter(inside.astype(float), (0, 1.2, 1.2))
        second, first = np.sort(votes, axis=0)[-2:]
        size = np.maximum(sign * (votes - np.where(votes == first, second, first)), 0.01)
    return dict(zip(labels.tolist(), sign * size, strict=True))


def _draw_regions(axes: Axes, plane: Plane, region: Region, classes: Lettering) -> None:
    predicted = np.array(region.predicted)
    xs = np.linspace(plane.x_range[0], plane.x_range[1], predicted.shape[1])
    ys = np.linspace(plane.y_range[0], plane.y_range[1], predicted.shape[0])
    decision = None if region.decision is None else np.array(region.decision)
    for label, depth in _depths(predicted, decision).items():
        inside = predicted == label
        area = axes.contourf(xs, ys, depth, levels=[0, depth.max() + 1], colors=[_tint(label)], antialiased=True)
        if decision is None:
            area.set(edgecolor="#8a94a0", linewidth=0.6)
        # Where colours repeat, regions carry their names.
        if len(classes.labels) > len(COLOURS) and inside.mean() > 0.008:
            cells = np.argwhere(inside)
            row, column = cells[np.square(cells - cells.mean(axis=0)).sum(axis=1).argmin()]
            name = classes.labels[label] if classes.width < SHORT_NAME else f"#{label + 1}"
            box = {"facecolor": "white", "edgecolor": "none", "alpha": 0.85, "pad": 1}
            axes.text(
                xs[column], ys[row], name, ha="center", va="center", size=11, family=classes.fonts, bbox=box, zorder=5
            )
    if decision is not None:
        for level in (-1, 0, 1):
            if decision.min() < level < decision.max():
                dashes, thickness = ("dashed", 1) if level else ("solid", 1.6)
                axes.contour(xs, ys, decision, [level], colors=INK, linestyles=dashes, linewidths=thickness)


def _draw_points(axes: Axes, plane: Plane, region: Region) -> None:
    points, labels = np.array(plane.points).reshape(-1, 2), np.array(plane.labels, dtype=int)
    size = float(np.clip(9000 / max(len(points), 1), 14, 46))
    is_support = np.isin(np.arange(len(points)), region.support)
    for series, shape in enumerate(MARKERS):
        for support in (False, True):
            chosen = (labels % len(MARKERS) == series) & (is_support == support)
            if chosen.any():
                axes.scatter(
                    points[chosen, 0],
                    points[chosen, 1],
                    s=size,
                    marker=shape,
                    facecolors=np.array([to_rgb(c) for c in COLOURS])[labels[chosen] % len(COLOURS)],
                    edgecolors="black" if support else "white",
                    linewidths=math.sqrt(size) / (5.2 if support else 12),
                    zorder=3 + support,
                )


def _legend(plane: Plane, classes: Lettering) -> tuple[list[Line2D], list[str]]:
    names = classes.labels if len(classes.labels) <= LONGEST_LEGEND else []
    if len(names) > len(COLOURS) and classes.width >= SHORT_NAME:
        names = [f"#{i + 1} {name}" for i, name in enumerate(names)]
    entries = [(swatch(i), name) for i, name in enumerate(names)]
    if any(region.support for region in plane.regions):
        ring = Line2D([], [], linestyle="", marker="o", markersize=8, mfc="white", mec="black", mew=1.4)
        entries.append((ring, "support vector"))
    if any(region.decision for region in plane.regions):
        entries.append((Line2D([], [], color=INK, linewidth=1.6), "boundary"))
        entries.append((Line2D([], [], color=INK, linewidth=1, linestyle="dashed"), "margin"))
    return [handle for handle, _ in entries], [name for _, name in entries]


def decision_regions(plane: Plane, records: Mapping[int, RunRecord], classes: Lettering) -> Image:
    columns = min(2, len(plane.regions))
    width = WIDTH if columns == 2 else 720
    panel_width, panel_height = (PANEL_WIDTH, PANEL_HEIGHT) if columns == 2 else (width - LEFT - 20, 440)
    pitch = ABOVE + panel_height + BELOW
    bottom = math.ceil(len(plane.regions) / columns) * pitch
    handles, names = _legend(plane, classes)
    legend_columns = max(1, int((width - 60) // (classes.width + (76 if classes.width >= SHORT_NAME else 54))))
    sheet = Sheet(bottom + LEGEND_LINE * math.ceil(len(names) / legend_columns) + 14, width)

    axis_names = lettering(plane.axis_names, stand_in="axis {}", limit=44)
    for i, region in enumerate(plane.regions):
        x, y = LEFT + i % columns * (width // 2), ABOVE + i // columns * pitch
        axes = sheet.axes(x, y, panel_width, panel_height, xlim=plane.x_range, ylim=plane.y_range)
        record = records[region.run_index]
        facts = [record.run.solver, f"CV score {wording.score(record.cv_score)}"]
        if record.n_support is not None:
            facts.append(plural(record.n_support, "support vector"))
        sheet.text(x, y - 30, setting(record), ha="left", size=13, weight="bold")
        sheet.text(x, y - 12, " · ".join(facts), ha="left", size=11, color=MUTED)
        for axis, name in zip((axes.xaxis, axes.yaxis), axis_names.labels, strict=True):
            axis.set_major_locator(MaxNLocator(7, steps=[1, 2, 5, 10]))
            axis.set_label_text(name, family=axis_names.fonts)
        _draw_regions(axes, plane, region, classes)
        _draw_points(axes, plane, region)
    if names:
        sheet.legend(bottom, handles, names, legend_columns, prop={"family": classes.fonts})
    return sheet.image()
