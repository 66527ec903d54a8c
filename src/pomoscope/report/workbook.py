"""XLSX workbooks in which text stays text: tree 3-12 does not become a date, and nothing becomes a formula or link."""

import datetime
import io
from collections.abc import Collection, Iterable, Sequence
from pathlib import Path
from typing import Any

import xlsxwriter
from rich.cells import cell_len

from pomoscope.storage.files import replacing

FORMATS = {
    "header": {"bold": True, "bg_color": "#E8EFE9", "bottom": 1},
    "text": {"num_format": "@"},
    "date": {"num_format": "yyyy-mm-dd"},
    "decimal": {"num_format": "0.00"},
}


def write_workbook(
    path: Path, sheets: Iterable[tuple[str, Sequence[str], Sequence[Sequence[object]]]], in_full: Collection[str] = ()
) -> None:
    """Each sheet is its name, header and rows. None is an empty cell. Columns `in_full` show all their decimals."""
    # Made in memory, so that a full disk is an ordinary OSError and leaves no temporary files.
    packed = io.BytesIO()
    with xlsxwriter.Workbook(packed, {"in_memory": True}) as workbook:
        formats = {name: workbook.add_format(style) for name, style in FORMATS.items()}
        for name, header, rows in sheets:
            sheet = workbook.add_worksheet(name)
            for column, title in enumerate(header):
                sheet.write_string(0, column, title, formats["header"])
                texts = [row[column] for row in rows[:200] if isinstance(row[column], str)]
                sheet.set_column(
                    column, column, min(max(9, *(cell_len(str(text)) for text in (title, *texts))) + 3, 90)
                )
            for line, row in enumerate(rows, 1):
                for column, cell in enumerate(row):
                    if cell is not None:
                        _write(sheet, line, column, cell, formats, rounded=header[column] not in in_full)
            sheet.freeze_panes(1, 0)
            sheet.autofilter(0, 0, len(rows), len(header) - 1)
    with replacing(path) as scratch:
        scratch.write_bytes(packed.getvalue())


def _write(sheet: Any, line: int, column: int, cell: object, formats: dict[str, Any], rounded: bool) -> None:
    if isinstance(cell, str):
        # The library copies a text that is wrapped in <r> into the file as markup.
        sheet.write_string(line, column, f"{cell} " if cell.endswith("</r>") else cell, formats["text"])
    elif isinstance(cell, datetime.date):
        sheet.write_datetime(line, column, cell, formats["date"])
    elif isinstance(cell, bool):
        sheet.write_boolean(line, column, cell)
    else:
        sheet.write_number(line, column, cell, formats["decimal"] if rounded and isinstance(cell, float) else None)
