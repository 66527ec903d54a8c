"""Reading CSV files and workbooks as people really save them.

A column is kept as its distinct texts and a code for each row, so that a million rows take little memory and each
spelling is parsed once.
"""

import re
import unicodedata
from array import array
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from datetime import datetime
from itertools import count, islice
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
from msgspec import Struct

from pomoscope.errors import PomoscopeError
from pomoscope.phrases.voice import Message, cause_of, message
from pomoscope.storage.decimals import parse_decimal
from pomoscope.storage.formulas import unguarded
from pomoscope.storage.sheets import Rows, Sheet, read_sheets

HEADER_ROWS = 50  # how far down the column names may stand
BLANKS = frozenset(
    {"", "na", "n/a", "n.a.", "n.a", "#n/a", "nan", "null", "n.d.", "-", "--", "---", "–", "—", "——", "−", "/", "."}
)
# What stands in a row of totals, a row of units, a closing comment or a code fence.
ASIDE = re.compile(r"(grand |sub)?totals?:?|sum|mean|average|[合总]计|%|\(.*\)|\[.*\]|```.*|# .*", re.IGNORECASE)
INVISIBLE = re.compile(r"\x1b\[[\d;]*m|[\x00-\x08\x0e-\x1b\x7f-\x84\x86-\x9f\u200b\ufeff]")

T = TypeVar("T")


class Column(Struct):
    texts: list[str]  # tidied; "" where the cell is blank or says n/a
    codes: np.ndarray  # for each row, its place in `texts`

    def where(self, test: Callable[[str], object]) -> np.ndarray:
        """For each row, whether its text passes."""
        return np.array([bool(test(text)) for text in self.texts], bool)[self.codes]


class Table(Struct):
    """The rows below the header of a CSV file or of one sheet."""

    name: str  # the file, and the sheet if there is one
    lines: np.ndarray  # for each row, its number in the file
    columns: dict[str, Column]  # the wanted columns that were found
    has_percent_format: bool = False  # in such a workbook, a cell that shows 12% holds 0.12
    others: list[str] = []  # the keys of columns that nobody asked for, which are their headings
    header_again: list[int] = []  # the rows, before any is dropped, above which the header came again

    def keep(self, rows: np.ndarray) -> None:
        """Drop the rows that are False, and the texts that only they had."""
        if not rows.all():
            self.lines = self.lines[rows]
            for column in self.columns.values():
                used, column.codes = np.unique(column.codes[rows], return_inverse=True)
                column.texts = [column.texts[code] for code in used.tolist()]

    def error(self, row: int, cause: str | Message) -> PomoscopeError:
        return PomoscopeError(message("faults.at_line", table=self.name, line=str(self.lines[row]), cause=cause))

    def column(self, name: str) -> Column:
        """A column that the file lacks reads as blank."""
        return self.columns.get(name) or Column([""], np.zeros(len(self.lines), np.int32))

    def parse(self, name: str, parser: Callable[[str], T]) -> tuple[list[T], np.ndarray]:
        """Each distinct text parsed, and each row's place among them. A ValueError gives the cause and remedy."""
        column, values = self.column(name), []
        for code, text in enumerate(column.texts):
            try:
                values.append(parser(text))
            except ValueError as error:
                code_of_cell = "faults.cell" if text else "faults.empty_cell"
                said = message(code_of_cell, name=name, text=repr(text[:60]), cause=cause_of(error))
                raise self.error(int(np.argmax(column.codes == code)), said) from error
        return values, column.codes

    def cells(self, name: str, parser: Callable[[str], Any] = str) -> list[Any]:
        """One parsed value for each row."""
        values, codes = self.parse(name, parser)
        return [values[code] for code in codes.tolist()]


def read_tables(
    path: Path,
    wanted: Mapping[str, Sequence[str]],
    required: Collection[str],
    encoding: str | None = None,
    with_others: bool = False,
) -> list[Table]:
    """One table for a CSV file; for a workbook, one for each visible sheet that has the required columns.

    `wanted` gives each column's other names. Case, spaces and punctuation in the header do not matter. `encoding`
    is that of a CSV file; a workbook states its own.
    """
    tables, nearest = [], set[str]()
    for sheet in read_sheets(path, encoding):
        for _, header in islice(sheet.rows, HEADER_ROWS):
            places = _find_columns(sheet_title(path, sheet), header, wanted)
            nearest = max(nearest, set(places), key=len)
            if places.keys() >= set(required):
                rest = ((cell_text(cell), at) for at, cell in enumerate(header) if at not in places.values())
                others = {name: at for name, at in rest if with_others and name and name not in wanted}
                table = collect(path, sheet, header, places | others, sheet.rows)
                table.others = list(others)
                drop_asides(table, places)
                tables.append(table)
                break
        if tables and sheet.name is None:
            break
    if not tables:
        missing = ", ".join(name for name in required if name not in nearest)
        raise PomoscopeError(message("faults.no_column", path=str(path), missing=missing, required=list(required)))
    if not (tables := [table for table in tables if len(table.lines)]):
        raise PomoscopeError(message("faults.no_rows", path=str(path)))
    return tables


def tidy(text: str) -> str:
    """One spelling for text that looks alike: composed accents, plain digits and letters, single spaces."""
    if not (text.isascii() and text.isprintable()):
        text = INVISIBLE.sub("", unicodedata.normalize("NFKC", text))
    return " ".join(text.split())


def read_number(text: str) -> float | None:
    """A number with a decimal point or comma, and perhaps a percent or degree sign."""
    if not text:
        return None
    plain = text.rstrip("%° ").replace("−", "-")
    if not re.fullmatch(r"[-+]?(\d{1,30}[.,]?\d*|[.,]\d+)([eE][-+]?\d{1,2})?", plain):
        raise ValueError(message("faults.no_number"))
    return parse_decimal(plain)


def sheet_title(path: Path, sheet: Sheet) -> str:
    return str(path) if sheet.name is None else f"{path}, sheet {sheet.name}"


def heading_key(cell: Any) -> str:
    """Case, spaces and punctuation do not tell headings apart."""
    return re.sub(r"[\W_]", "", cell_text(cell).casefold().replace("%", "pct"))


def _find_columns(name: str, header: Sequence[Any], wanted: Mapping[str, Sequence[str]]) -> dict[str, int]:
    headings = [heading_key(cell) for cell in header]
    places = {}
    for column, others in wanted.items():
        if found := next((heading for heading in map(heading_key, (column, *others)) if heading in headings), None):
            if headings.count(found) > 1:
                raise PomoscopeError(message("faults.two_columns", table=name, name=found))
            places[column] = headings.index(found)
    return places


def cell_text(cell: Any) -> str:
    if isinstance(cell, float) and cell.is_integer():
        cell = int(cell)
    text = tidy(cell.isoformat() if isinstance(cell, datetime) else str(cell))
    return "" if text.lower() in BLANKS else unguarded(text)


def collect(path: Path, sheet: Sheet, header: Sequence[Any], places: dict[str, int], rows: Rows) -> Table:
    """The columns at `places`, from the rows below the header."""
    name, width, lines = sheet_title(path, sheet), len(header), array("i")
    seen: dict[str, dict[Any, int]] = {column: defaultdict(count().__next__) for column in places}
    codes = {column: array("i") for column in places}
    header_again: list[int] = []

    def full_rows() -> Iterable[Sequence[Any]]:
        for line, row in rows:
            if len(row) != width:
                if "".join(row[width:]).strip():
                    raise PomoscopeError(
                        message("faults.many_cells", table=name, line=str(line), n=len(row), width=width)
                    )
                row = [*row, *[""] * (width - len(row))]
            if row == header:
                header_again.append(len(lines))
            else:
                lines.append(line)
                yield row

    source = iter(full_rows())
    while chunk := list(islice(source, 500)):
        cells = list(zip(*chunk, strict=False))
        for column, place in places.items():
            codes[column].fromlist(list(map(seen[column].__getitem__, cells[place])))
    columns = {column: Column(list(map(cell_text, seen.pop(column))), np.asarray(codes[column])) for column in places}
    return Table(name, np.asarray(lines), columns, sheet.has_percent_format, header_again=header_again)


def drop_asides(table: Table, judged_by: Iterable[str]) -> None:
    """Drop empty rows, totals and units. Any other row with a gap stays, so that the caller can object to it."""
    says, is_aside, has_number = np.zeros((3, len(table.lines)), bool)
    for column in map(table.column, judged_by):
        number = np.array([text[:1].isdigit() and not text.strip("0123456789.,") for text in column.texts], bool)
        aside = np.array([bool(ASIDE.fullmatch(text)) for text in column.texts], bool)
        says |= (np.array(list(map(bool, column.texts)), bool) & ~number & ~aside)[column.codes]
        is_aside |= aside[column.codes]
        has_number |= number[column.codes]
    table.keep(says | (has_number & ~is_aside))
