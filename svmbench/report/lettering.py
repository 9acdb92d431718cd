"""The user's labels in plots, where a long one has no room and a missing glyph would be an empty box."""

import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass

from matplotlib import font_manager

_BUNDLED = "DejaVu Sans"
_FALLBACKS = (
    "Noto Sans CJK SC",
    "Noto Sans CJK JP",
    "Source Han Sans SC",
    "PingFang SC",
    "Hiragino Sans GB",
    "Microsoft YaHei",
    "Malgun Gothic",
    "WenQuanYi Zen Hei",
    "Arial Unicode MS",
)


@dataclass(frozen=True)
class Lettering:
    labels: list[str]
    fonts: list[str]
    numbered: bool = False  # the labels are stand-ins, and the page has to give the key

    @property
    def width(self) -> float:
        """Room for the longest label in 12-pixel type."""
        return max(_width(label) for label in self.labels) * 7.6


def _width(text: str) -> int:
    return sum(2 if unicodedata.east_asian_width(c) in "WF" or c in "MWmw@%" else 1 for c in text)


def _shortened(label: str, limit: int) -> str:
    """Cut in the middle, because long labels often share their beginning."""
    whole = short = " ".join(label.split())
    kept = min(len(whole) - 1, limit)
    while _width(short) > limit:
        short = f"{whole[: kept - kept // 3]}…{whole[len(whole) - kept // 3 :]}"
        kept -= 1
    return short


def _fonts_for(text: str) -> list[str] | None:
    installed = {font.name for font in font_manager.fontManager.ttflist}
    fonts, missing = [], set(text)
    for name in (_BUNDLED, *_FALLBACKS):
        if name in installed:
            font = font_manager.get_font(font_manager.findfont(font_manager.FontProperties(family=[name])))
            drawn = {c for c in missing if font.get_char_index(ord(c))}
            missing -= drawn
            fonts += [name] * (bool(drawn) or name == _BUNDLED)
        if not missing:
            return fonts
    return None


def lettering(labels: Sequence[str], stand_in: str = "#{}", limit: int = 24) -> Lettering:
    """The labels, shortened; or numbers from 1, if they cannot be drawn or told apart."""
    short = [_shortened(label, limit) for label in labels]
    fonts = _fonts_for("".join(short))
    if fonts and all(short) and len(set(short)) == len(short):
        return Lettering(short, fonts)
    return Lettering([stand_in.format(i + 1) for i in range(len(labels))], [_BUNDLED], numbered=True)
