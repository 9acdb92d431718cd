"""Excel and OpenDocument workbooks."""

import io
from collections.abc import Sequence
from dataclasses import replace

from python_calamine import CalamineError, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from svmbench.data.table import HEAD_ROWS, Table, find_header, folded, table_below_header, text_columns
from svmbench.errors import UserError
from svmbench.wording import listing


def read_excel(source: str, data: bytes, expected: Sequence[str]) -> Table:
    """The visible sheet whose header has most of the expected names; among equals, the one with most rows."""
    is_open_document = b"opendocument" in data[:100]  # the library refuses to look for their merged cells
    try:
        book = CalamineWorkbook.from_filelike(io.BytesIO(data))
        sheets = [
            book.get_sheet_by_name(about.name, load_merged_cells=not is_open_document)
            for about in book.sheets_metadata
            if about.typ == SheetTypeEnum.WorkSheet and about.visible == SheetVisibleEnum.Visible
        ]
    except CalamineError as error:
        raise UserError(
            f"{source} cannot be read as a workbook ({error}). Unpack it if it is a zip archive, or save it "
            "again as .xlsx or CSV without a password."
        ) from error
    wanted = set(map(folded, expected))
    candidates = []
    for sheet in sheets:
        head = [list(map(_text, row)) for row in sheet.to_python(skip_empty_area=False, nrows=HEAD_ROWS)]
        if any(cell.strip() for row in head for cell in row):
            top = head[: find_header(source, head, expected) + 1]
            candidates.append((len(wanted.intersection(map(folded, top[-1]))), sheet, top))
    if not candidates:
        raise UserError(f"{source} is empty. It needs a row of column names and rows of data.")
    _, sheet, top = max(candidates, key=lambda candidate: (candidate[0], candidate[1].height))
    cells = sheet.to_python(skip_empty_area=False)
    for (first, column), (last, _) in [] if is_open_document else sheet.merged_cell_ranges:
        if first >= len(top) and column < len(top[-1]):  # a cell merged downwards holds for each of its rows
            for row in cells[first + 1 : last + 1]:
                row[column] = cells[first][column]
    body = (list(map(_text, row)) for row in cells[len(top) :])
    columns, row_numbers = text_columns(enumerate(body, len(top) + 1), len(top[-1]))
    table = table_below_header(source, f"a workbook's sheet '{sheet.name}'", top, columns, row_numbers)
    if others := [other.name for _, other, _ in candidates if other is not sheet]:
        return replace(table, notes=(*table.notes, f"Sheets not read: {listing(others)}."))
    return table


def _text(cell: object) -> str:
    return str(cell).removesuffix(".0") if isinstance(cell, float) else str(cell)
