"""A figure that is laid out by hand, in CSS pixels from its top left corner.

Matplotlib's layout engines draw a figure twice, and each Axes and tick costs milliseconds, so the
plots place their own parts and use an Axes only where there is a continuous scale.
"""

import io
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from typing import Any

import matplotlib
import numpy as np
import PIL.Image
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import FuncFormatter, LogLocator, MaxNLocator, NullLocator

from svmbench.report.blocks import Image

WIDTH = 1132
SHARPNESS = 1.5  # image pixels per CSS pixel
LEGEND_LINE = 19  # the height of one row of a legend
INK, MUTED, RULE, BLANK = "#1b2430", "#566170", "#dfe3e8", "#f1f3f5"

# Six of Okabe and Ito's colours and an olive. Seven colours and five shapes repeat only after 35 series.
COLOURS = ("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#999933")
MARKERS = ("o", "s", "^", "D", "v")

_STYLE: dict[Any, Any] = {
    "font.family": ["DejaVu Sans"],
    "font.size": 12,
    "text.parse_math": False,
    "text.color": INK,
    "axes.edgecolor": "#aab2bd",
    "axes.labelcolor": INK,
    "axes.titlesize": 13,
    "axes.axisbelow": True,
    "grid.color": RULE,
    "xtick.color": MUTED,
    "ytick.color": MUTED,
    "xtick.labelsize": 11,
    "ytick.labelsize": 11,
    "legend.frameon": False,
}


@contextmanager
def house_style() -> Iterator[None]:
    """Sets the user's matplotlibrc aside while figures are drawn."""
    with matplotlib.rc_context():
        matplotlib.rcdefaults()
        matplotlib.rcParams.update(_STYLE)
        yield


def colour(series: int) -> str:
    return COLOURS[series % len(COLOURS)]


def marker(series: int) -> str:
    return MARKERS[series % len(MARKERS)]


def swatch(series: int) -> Line2D:
    return Line2D([], [], linestyle="", marker=marker(series), markersize=8, color=colour(series))


def log_ticks(axis: Axis, low: float, high: float, unit: str = "") -> None:
    """A few plain labels on a log axis, whose default ones are many and need mathtext."""
    if high / low < 5:
        axis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5, 10]))
    else:
        axis.set_major_locator(LogLocator(subs=(1, 2, 5) if high / low < 400 else (1,), numticks=10))
    axis.set_minor_locator(NullLocator())
    axis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:,g}{unit}"))


class Sheet:
    def __init__(self, height: float, width: float = WIDTH) -> None:
        self.width, self.height = round(width), round(height)
        # One point is one CSS pixel, so font sizes and distances share a unit.
        self.figure = Figure(figsize=(self.width / 72, self.height / 72), dpi=72 * SHARPNESS)
        self.canvas = FigureCanvasAgg(self.figure)

    @cached_property
    def surface(self) -> Axes:
        """An invisible Axes over the whole sheet, whose data are in the sheet's own coordinates."""
        axes = self.figure.add_axes((0, 0, 1, 1), xlim=(0, self.width), ylim=(self.height, 0))
        axes.set_axis_off()
        axes.set_title("", y=1)
        return axes

    def axes(self, x: float, y: float, width: float, height: float, title: str = "", **options: Any) -> Axes:
        w, h = self.width, self.height
        axes = self.figure.add_axes((x / w, 1 - (y + height) / h, width / w, height / h), **options)
        # With fixed positions, drawing does not measure every tick label to make room.
        axes.set_title(title, y=1, loc="left", fontweight="bold", pad=8)
        axes.xaxis.set_label_coords(0.5, -26 / height)
        axes.yaxis.set_label_coords(-46 / width, 0.5)
        return axes

    def chart(self, x: float, y: float, width: float, height: float, title: str = "", **options: Any) -> Axes:
        """An Axes with a light grid in place of a frame."""
        axes = self.axes(x, y, width, height, title, **options)
        axes.spines[["top", "right"]].set_visible(False)
        axes.grid(True)
        return axes

    def text(self, x: float, y: float, text: str, ha: str = "center", va: str = "center", **style: Any) -> None:
        self.figure.text(x / self.width, 1 - y / self.height, text, ha=ha, va=va, **style)

    def cells(self, x: float, y: float, width: float, height: float, colours: np.ndarray) -> None:
        """Fills a rectangle with a grid of RGB colours, whose first row is at the top."""
        rows, columns = colours.shape[:2]
        xs, ys = np.linspace(x, x + width, columns + 1), np.linspace(y, y + height, rows + 1)
        gaps = min(width / columns, height / rows) >= 10
        self.surface.pcolormesh(xs, ys, colours, edgecolors="white" if gaps else "none", linewidth=0.7)

    def colour_bar(self, x: float, y: float, width: float, colour_map: str, low: str, high: str) -> None:
        self.cells(x, y, width, 8, matplotlib.colormaps[colour_map](np.linspace(0, 1, 64))[None, :, :3])
        self.text(x - 6, y + 5, low, ha="right", size=11, color=MUTED)
        self.text(x + width + 6, y + 5, high, ha="left", size=11, color=MUTED)

    def legend(self, y: float, handles: Sequence[Artist], labels: Sequence[str], columns: int, **style: Any) -> None:
        anchor = (0.5, 1 - y / self.height)
        spacing = {"handletextpad": 0.4, "columnspacing": 1.4, "borderaxespad": 0}
        self.figure.legend(
            handles, labels, loc="upper center", bbox_to_anchor=anchor, ncols=columns, **spacing, **style
        )

    def image(self) -> Image:
        self.canvas.draw()
        png = io.BytesIO()
        # Straight to Pillow, for a PNG without an alpha channel or a version stamp.
        pixels = PIL.Image.fromarray(np.asarray(self.canvas.buffer_rgba())).convert("RGB")
        pixels.save(png, "PNG", compress_level=3)
        return Image(png.getvalue(), self.width, self.height)


def ink_on(background: np.ndarray) -> str:
    """The text colour that can be read on an RGB colour."""
    return "white" if background @ (0.299, 0.587, 0.114) < 0.52 else INK
