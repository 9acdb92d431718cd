"""What runs cost: score against size and prediction time, fit times, and performance profiles."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator, PercentFormatter

from svmbench.records import RunRecord, simplicity
from svmbench.report.blocks import Image
from svmbench.report.grid import family, grouped
from svmbench.report.lettering import lettering
from svmbench.report.sheet import INK, LEGEND_LINE, MUTED, WIDTH, Sheet, colour, log_ticks, marker, swatch

DASHES = ("solid", "dashed", "dashdot", "dotted")


def _log_x(axes: Axes, values: Sequence[float], unit: str = "") -> None:
    low, high = min(values) / 1.2, max(values) * 1.2
    axes.set_xscale("log")
    axes.set_xlim(low, high)
    log_ticks(axes.xaxis, low, high, unit)


def _with_legend(height: float, handles: Sequence[Line2D], names: Sequence[str]) -> Sheet:
    letters = lettering(names, limit=40)
    columns = int((WIDTH - 40) // (letters.width + 50))
    sheet = Sheet(height + LEGEND_LINE * math.ceil(len(names) / columns) + 10)
    sheet.legend(height, handles, letters.labels, columns, prop={"family": letters.fonts})
    return sheet


def trade_offs(ranking: Sequence[RunRecord], scoring: str) -> Image | None:
    """The score of each fitted run against its support vectors and its prediction time."""
    panels = [
        (field, title, factor)
        for field, title, factor in (
            ("n_support", "Support vectors", 1),
            ("predict_seconds", "Prediction time (ms)", 1000),
        )
        if sum(bool(getattr(record, field)) for record in ranking) > 1
    ]
    if not panels:
        return None
    families = grouped(sorted(ranking, key=simplicity), family)
    ring: dict[str, Any] = {"linestyle": "", "marker": "o", "markersize": 15, "mfc": "none", "mec": INK, "mew": 1.5}
    handles = [*map(swatch, range(len(families))), Line2D([], [], **ring)]
    sheet = _with_legend(350, handles, [*families, "winner"])
    pitch = WIDTH / len(panels)
    for i, (field, title, factor) in enumerate(panels):
        axes = sheet.chart(70 + i * pitch, 14, pitch - 90, 280, xlabel=f"{title}, log scale")
        axes.set_ylabel(f"Cross-validated {scoring}")
        axes.yaxis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5, 10]))
        layers: list[tuple[list[RunRecord], dict[str, Any]]] = [
            (group, {"linestyle": "", "marker": marker(k), "color": colour(k), "ms": 7, "mew": 0, "alpha": 0.7})
            for k, group in enumerate(families.values())
        ]
        costs = []
        for group, style in [*layers, (list(ranking[:1]), ring)]:
            shown = [record for record in group if getattr(record, field)]
            xs = [getattr(record, field) * factor for record in shown]
            axes.plot(xs, [record.cv_score or 0 for record in shown], **style)
            costs += xs
        _log_x(axes, costs)
    return sheet.image()


def fit_times(groups: Mapping[str, Sequence[RunRecord]], solvers: Sequence[str]) -> Image:
    """For each setting, each solver's median fit time and the range of its repeats."""
    lines = sum(len(group) + 1 for group in groups.values())
    height, left = 17 * lines, 30 + 7.4 * max(map(len, groups))
    sheet = _with_legend(height + 62, [swatch(i) for i in range(len(solvers))], solvers)
    axes = sheet.chart(left, 8, WIDTH - left - 30, height, xlabel="Fit time (ms), log scale", yticks=[])
    axes.set_ylim(lines, 0)
    line, ends = 0, []
    for setting, group in groups.items():
        middle = 8 + 17 * (line + (len(group) + 1) / 2)
        sheet.text(left - 10, middle, setting, ha="right")
        if line:
            axes.axhline(line, color=MUTED, linewidth=0.4)
        for record in group:
            line += 1
            median, series = record.fit_seconds or 1e-9, solvers.index(record.run.solver)
            times = [1000 * (t or median) for t in (record.fit_seconds_min, median, record.fit_seconds_max)]
            axes.plot(times, [line] * 3, color=colour(series), marker=marker(series), markevery=[1], ms=7)
            ends += times
        line += 1
    _log_x(axes, ends)
    return sheet.image()


def performance_profiles(panels: Mapping[str, Mapping[str, Sequence[float]]], solvers: Sequence[str]) -> Image:
    """Each panel maps solvers to their sorted performance ratios."""
    styles: dict[str, dict[str, Any]] = {
        solver: {"color": colour(i), "linestyle": DASHES[i % len(DASHES)], "linewidth": 2}
        for i, solver in enumerate(solvers)
    }
    sheet = _with_legend(384, [Line2D([], [], **style) for style in styles.values()], solvers)
    pitch = WIDTH / len(panels)
    for i, (title, ratios) in enumerate(panels.items()):
        axes = sheet.chart(70 + i * pitch, 30, pitch - 90, 300, title, ylim=(-0.02, 1.03))
        axes.set(xlabel="Within this factor of the best, log scale", ylabel="Share of problems")
        axes.yaxis.set_major_formatter(PercentFormatter(1))
        end = 1.3 * max([1.5, *(r for values in ratios.values() for r in values if math.isfinite(r))])
        for solver, values in ratios.items():
            solved = [ratio for ratio in values if math.isfinite(ratio)]
            shares = [k / len(values) for k in range(len(solved) + 1)]
            axes.step([1, *solved, end], [*shares, shares[-1]], where="post", **styles[solver])
        _log_x(axes, [1, end], "×")
        axes.set_xlim(0.97, end)
    return sheet.image()
