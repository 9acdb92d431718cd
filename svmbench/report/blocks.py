"""What a page is made of. All strings are plain text: each format's template escapes them."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Text:
    text: str
    tone: Literal["plain", "flag", "aside"] = "plain"


@dataclass(frozen=True)
class Code:
    text: str


@dataclass(frozen=True)
class Tile:
    label: str
    value: str
    detail: str = ""


@dataclass(frozen=True)
class Tiles:
    tiles: Sequence[Tile]


@dataclass(frozen=True)
class Facts:
    pairs: Sequence[tuple[str, str]]


@dataclass(frozen=True)
class Column:
    title: str
    kind: Literal["number", "name", "prose"] = "number"  # only prose wraps


@dataclass(frozen=True)
class Row:
    cells: Sequence[str]
    tone: Literal["", "winner", "flag"] = ""
    starts_group: bool = False


@dataclass(frozen=True)
class Table:
    name: str  # its id in the page
    caption: str
    columns: Sequence[Column]
    rows: Sequence[Row]


def table(name: str, caption: str, columns: Sequence[Column], rows: Sequence[Row]) -> Table:
    """A table without the columns that are empty in every row."""
    kept = [i for i in range(len(columns)) if any(row.cells[i] for row in rows)]
    rows = [Row([row.cells[i] for i in kept], row.tone, row.starts_group) for row in rows]
    return Table(name, caption, [columns[i] for i in kept], rows)


@dataclass(frozen=True)
class Image:
    png: bytes
    width: int  # in CSS pixels
    height: int


@dataclass(frozen=True)
class Figure:
    name: str  # saved as figures/<name>.png
    title: str
    caption: str
    image: Image


Block = Text | Code | Tiles | Facts | Table | Figure


@dataclass(frozen=True)
class Section:
    title: str
    blocks: Sequence[Block]


@dataclass(frozen=True)
class Page:
    title: str
    subtitle: str
    sections: Sequence[Section]
